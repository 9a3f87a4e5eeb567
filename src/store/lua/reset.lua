-- Notices that Redis may have forgotten writes. Every script that changes a record, a state or a lease includes this.
--
-- When the server's identity changes, a new epoch begins with a roll call. If every instance testifies that the store
-- still has every write that the instance saw, nothing was forgotten. Any other result counts as a reset.
-- docs/guarantees.md has the argument.
--
-- Guarantee: nothing is decided during a roll call. After a reset, `meta.resetThrough` is no earlier than the time at
--   which anything may have started without a trace.

local db = require('lua.db')
local events = require('lua.events')
local meta = require('lua.meta')
local quorum = require('lua.quorum')
local server = require('lua.server')

-- How far the clocks of two Redis servers may differ.
local SKEW_MARGIN = 5000

local reset = {}

local storedSerial = meta.serial

function reset.isRollCallOpen() return meta.rollCallAt > 0 end

local function closeRollCall()
  meta.rollCallAt = 0
  db.call('DEL', 'roll')
end

-- Counts a write that the store must not forget. Every reply tells the caller the count.
function reset.countWrite()
  meta.serial = meta.serial + 1
  meta.writtenAt = math.max(meta.writtenAt, db.now)
end

local function coverThrough(instant) meta.resetThrough = math.max(meta.resetThrough, instant + SKEW_MARGIN) end

local function declareReset()
  coverThrough(meta.doubtedThrough)
  meta.resetAt, meta.resetSerial, meta.endedEpochs = db.now, meta.doubtedSerial, ''
  reset.countWrite()
  events.raise('store_reset', '')
  closeRollCall()
end

-- If Redis's log ends in the middle of a script, Redis leaves that script out. But the next time it loads the log, it
-- applies the part that is there. So that script's serial is never used again, and what carries it does not start.
local function skipSerial()
  meta.serial = meta.serial + 1
  db.call('SADD', 'skipped-serials', db.digits[meta.serial])
end

-- Whether this script has used a serial already. If the log lost the script, only that first serial would be skipped.
function reset.hasUsedSerial() return meta.serial ~= storedSerial end

local function beginEpoch()
  if not reset.isRollCallOpen() then meta.endedEpochs = ' ' end
  meta.endedEpochs = meta.endedEpochs .. meta.epoch .. '=' .. db.digits[meta.serial] .. ' '
  skipSerial()
  meta.doubtedSerial, meta.doubtedThrough, meta.contested = meta.serial, math.max(db.now, meta.writtenAt), 1
  meta.epoch = db.uniqueId
end

local function openRollCall()
  local instances = db.call('ZRANGE', 'leases', '(0', '+inf', 'BYSCORE')
  -- An instance whose lease had run out by the change cannot vouch for anything.
  local changedAt = meta.restartedAt > 0 and meta.restartedAt - 1000 or db.now
  local anyLapsed = db.call('ZCOUNT', 'leases', '(0', db.digits[changedAt]) > 0
  -- The private Redis changes its identity only between cronce processes, so no instance is left to testify.
  if #instances == 0 or anyLapsed or server.isPrivate then return declareReset() end
  db.callWithList('SADD', 'roll', instances)
  meta.rollCallAt = db.now
end

local caller, replicas = db.caller, meta.replicas
local hasChanged = meta.server ~= '' and meta.server ~= server.identity
-- The private store has a single history of writes, so serials from different epochs can be compared.
local hasForgotten = caller.serial > meta.serial and (caller.epoch == meta.epoch or server.isPrivate)
if hasChanged then
  -- If the new server was already up while the old server wrote, it is a promoted replica. That leaves one replica
  -- fewer.
  local isNewProcess, startedBy = not meta.server:find(server.runId, 1, true), db.now - server.uptime + 1000
  if isNewProcess and startedBy < meta.seenAt then replicas = replicas - 1 end
  meta.restartedAt = isNewProcess and startedBy >= meta.seenAt and startedBy or 0
end
if hasForgotten then
  meta.serial, meta.writtenAt = caller.serial, math.max(meta.writtenAt, caller.writtenAt)
  beginEpoch()
  declareReset()
elseif hasChanged then
  beginEpoch()
  openRollCall()
end
meta.server = server.identity
-- The count is stored, because a primary that is cut off from its replicas sees no replicas.
meta.replicas = caller.replicas or math.max(replicas, server.replicasOnline)

-- Until this server has a majority, the old primary may still have a majority and grant claims.
if meta.contested == 1 then
  meta.doubtedThrough = math.max(meta.doubtedThrough, db.now)
  if not reset.isRollCallOpen() then coverThrough(meta.doubtedThrough) end
  if quorum.isOnline() then meta.contested = 0 end
end

local function concludeRollCall()
  if not reset.isRollCallOpen() then return end
  if math.abs(db.now - meta.rollCallAt) > meta.lease then return declareReset() end
  if db.call('EXISTS', 'roll') == 0 and meta.contested == 0 then closeRollCall() end
end
concludeRollCall()

local function hasAllSeenBy(testimony)
  local lastSerial = meta.endedEpochs:match(' ' .. testimony.epoch:gsub('%p', '%%%0') .. '=(%d+) ')
  return lastSerial and testimony.serial <= tonumber(lastSerial)
end

-- An instance that was silent for a whole lease may have missed a newcomer, which would not have waited for it. The
-- time since a restart does not count, because no newcomer can have joined the stopped server.
local function mayHaveMissedNewcomer(testimony, lease)
  return testimony.silentFor - (meta.restartedAt > 0 and db.now - meta.restartedAt or 0) >= lease
end

-- Takes the testimony of an instance that knew an earlier epoch. The instance has given up every grant from that epoch.
function reset.hear(instance, testimony, lease)
  if testimony.epoch == meta.epoch then return end
  local isCalled = db.call('SISMEMBER', 'roll', instance) == 1
  if hasAllSeenBy(testimony) and not (isCalled and mayHaveMissedNewcomer(testimony, lease)) then
    db.call('SREM', 'roll', instance)
    return concludeRollCall()
  end
  meta.doubtedThrough = math.max(meta.doubtedThrough, testimony.writtenAt)
  if meta.endedEpochs == '' then return coverThrough(meta.doubtedThrough) end
  if not reset.isRollCallOpen() then meta.doubtedThrough = math.max(meta.doubtedThrough, db.now) end
  declareReset()
end

-- An occurrence that was due by a reset may already have run, so it can only be recorded as lost.
function reset.forbids(dueAt, ending)
  local isLost = ending and ending.outcome == 'lost'
  return dueAt <= meta.resetThrough and not isLost
end

-- Whether a pending manual run may have started without a trace, or have been asked for again because it had vanished.
function reset.covers(pending)
  local serial = tonumber(pending.claim) or 0
  return serial <= meta.resetSerial or db.call('SISMEMBER', 'skipped-serials', db.digits[serial]) == 1
end

return reset
