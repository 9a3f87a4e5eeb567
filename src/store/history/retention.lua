-- What trimming by schedule, expiry and trimming to the store's cap have in common.
--
-- Guarantee: an unfinished record is never discarded.

local callbacks = require('lua.callbacks')
local db = require('lua.db')
local format = require('format')
local ids = require('lua.ids')
local meta = require('lua.meta')
local records = require('lua.records')
local states = require('lua.states')
local writes = require('lua.writes')

local DAY = 24 * 60 * 60 * 1000

local retention = {
  -- Whatever its retention, a schedule that has occurrences to come keeps this many of its latest records and failures.
  LATEST = 10,
  LATEST_FAILURES = 100,
  -- No record is trimmed by age before this time. Redis's clock has leapt forward, and may be wrong.
  agelessUntil = db.now - meta.seenAt > DAY and db.now + 1000 or meta.agelessUntil,
}

-- A schedule's retention. Its own age or count replaces both defaults. If it sets only a count, the default age still
-- runs from its deletion or its end, because nothing else would end its history.
function retention.of(name)
  local policy, state = states.policyOf(name), states.get(name)
  local hasAge, hasCount, isDeleted = policy.retainedAge > 0, policy.retainedCount > 0, policy.deletedAt > 0
  local finalAge, hasOnlyCount = hasAge and policy.retainedAge or format.RETENTION.age, hasCount and not hasAge
  return {
    age = hasOnlyCount and not isDeleted and math.huge or finalAge,
    -- How long a schedule that has ended is kept after its newest record.
    finalAge = finalAge,
    agelessUntil = math.max(retention.agelessUntil, hasOnlyCount and isDeleted and policy.deletedAt + finalAge or 0),
    count = hasCount and policy.retainedCount or hasAge and format.RETENTION.mostCount or format.RETENTION.count,
    -- With `next` only the latest failures matter, and those are kept anyway.
    keepsUnresolved = state and state.unresolved > 0 and state.recovery ~= 'next',
    isOwn = hasAge or hasCount,
    deletedAt = policy.deletedAt,
    -- The schedule has ended, or is only disabled. Its row says which.
    isIdle = state and state.cursor == 0 and not isDeleted,
    hasUnresolved = state and state.unresolved > 0,
  }
end

-- `member` is from the schedule's own index. Returns whether the record was discarded.
function retention.discard(name, member)
  local id = ids.idIn(member, name)
  local record = records.get(id)
  if record and records.isOpen(record) then return false end
  records.remove(id)
  callbacks.remove(id)
  if record and record.count ~= 1 then
    db.call('ZREMRANGEBYSCORE', 'resolved:' .. name, db.digits[ids.instantOf(id) or 0], db.digits[record.at])
  end
  -- An unreadable record does not say where it is listed.
  if not record then
    writes.unlistOnce('history:' .. name, member)
    writes.unlistOnce('failures:' .. name, member)
    writes.unlistOnce('unresolved:' .. name, member)
  end
  return true
end

-- Drops some lists of reruns for which no record is left, of the original or of any rerun. A new run for such an
-- original needs force anyway.
function retention.trimReruns(name)
  local key = 'reruns:' .. name
  for _, original in ipairs(db.call('HRANDFIELD', key, 50)) do
    local isUsed = records.find(original)
    for id in db.call('HGET', key, original):gmatch('%S+') do
      isUsed = isUsed or records.get(id)
    end
    if not isUsed then writes.hdel(key, original) end
  end
end

-- Removes all that is left of a name. The floor rises to its highest instant; no new name fires at or below the floor.
function retention.remove(name)
  local state = states.get(name)
  if state then
    meta.floor = math.max(meta.floor, state.highest)
    writes.unlist('catalog', 'health:' .. state.health .. '\t' .. name)
  end
  for _, key in ipairs({ 'schedules', 'states', 'policies' }) do
    writes.hdel(key, name)
  end
  db.call('DEL', 'changes:' .. name, db.PREFIX .. 'reruns:' .. name, db.PREFIX .. 'resolved:' .. name)
end

return retention
