-- Writes the outcomes of occurrences that an instance claimed, and releases what they held.
--
-- Guarantee: only its claimant ends an occurrence, and only `running` or `lost` ever changes. It is safe to repeat.
--   An occurrence that is given back or handed over does not end here.
-- Input: `instance`, and its `settlements`.
-- Output: the ids whose claims the store does not know, because it was reset.

local input = ...

local callbacks = require('lua.callbacks')
local db = require('lua.db')
local due = require('lua.due')
local gates = require('lua.gates')
local holds = require('lua.holds')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local paces = require('lua.paces')
local records = require('lua.records')
local states = require('lua.states')

local instance, list, names = input.instance, {}, {}
for i, settlement in ipairs(input.settlements) do
  list[i], names[i] = settlement.id, ids.split(settlement.id)
end
records.load(list)
states.load(names)
holds.load(instance, list)

local function notePace(pace)
  local gate = 'limit:' .. pace.name
  if pace.retryAfter then return paces.noteRefusal(pace.name, pace.claimedAt, pace.retryAfter) end
  paces.noteAcceptance(pace.name, pace.claimedAt, gates.hasQueue(gate))
end

-- The receiver has accepted the work. From now on the store holds the occurrence, even if this instance dies.
local function handOver(id, record, settlement)
  local callback = callbacks.get(id)
  -- A reset may have lost the callback.
  if not callback then callbacks.expect(id, settlement.handedOver, settlement.startedAt) end
  local holder = record.outcome == 'running' and callbacks.holderOf(id, record)
  if not holder then return holds.release(instance, id) end
  records.update(id, { startedAt = settlement.startedAt, detail = settlement.ending.detail })
  holds.handOver(holder, id, callback and callback.deadline or settlement.startedAt + settlement.handedOver.timeout)
end

local function giveBack(id, record, request)
  local name = ids.split(id)
  if record.outcome ~= 'running' or not ledger.giveBack(name, id, request) then return false end
  holds.release(instance, id)
  callbacks.remove(id)
  if not request.move then
    holds.take(request.overlap == 'wait' and holds.QUEUE or holds.STORE, name, id, holds.NO_DEADLINE)
  end
  due.set(request.pool, request.move and name or id, request.dueAt)
  return true
end

local function finish(id, record, ours, settlement)
  if ours and (record.outcome == 'running' or record.outcome == 'lost') then
    records.update(id, { startedAt = settlement.startedAt or 0 })
    ledger.finish(id, settlement.ending, settlement.finishedAt)
    -- The store may have taken over the hold while this instance seemed dead.
    if callbacks.get(id) then holds.release(holds.STORE, id) end
  end
  -- A running record with another token was claimed again. The hold belongs to that newer claim, so it must stay.
  local claimedAnew = record and not ours and record.outcome == 'running'
  if settlement.lingers and holds.has(instance, id) then
    holds.transfer(instance, instance, id, holds.NO_DEADLINE)
  elseif not claimedAnew then
    holds.release(instance, id)
  end
end

local unknown = {}
for _, settlement in ipairs(input.settlements) do
  local id = settlement.id
  local record = records.get(id)
  local ours = record and record.claim == instance .. ':' .. db.digits[settlement.sequence]
  if not ours then table.insert(unknown, id) end
  if settlement.pace then notePace(settlement.pace) end
  if ours and settlement.handedOver then
    handOver(id, record, settlement)
  elseif not (ours and settlement.givenBack and giveBack(id, record, settlement.givenBack)) then
    finish(id, record, ours, settlement)
  end
end

ledger.commit()
return unknown
