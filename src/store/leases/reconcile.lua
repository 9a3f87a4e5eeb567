-- After a reset or a lapsed lease, makes the store agree with what an instance really has in hand.
--
-- Guarantee: every occurrence that is still running is held again. An occurrence whose ending the store has forgotten
--   is closed.
-- Input: the `instance`, the `sequence` of the last claim that it acted on, the ids that are `running` with their
--   holds, those that are `unsettled`, and the `ending` for the rest.
-- Output: the id and the line of each record that it closed.

local input = ...

local abandon = require('leases.abandon')
local db = require('lua.db')
local holds = require('lua.holds')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local records = require('lua.records')

local instance = input.instance
if not db.call('ZSCORE', 'leases', instance) then error('this instance holds no lease') end

local unsettled, closed = {}, {}
for _, id in ipairs(input.unsettled) do
  unsettled[id] = true
end

for _, id in ipairs(holds.list(instance, holds.NO_DEADLINE, -1)) do
  local record = records.get(id)
  local sequence = record and tonumber(record.claim:match(':(%d+)$')) or 0
  if not input.running[id] and not unsettled[id] and sequence <= input.sequence then
    abandon(instance, id, input.ending, closed)
  end
end

for id, hold in pairs(input.running) do
  local record = records.get(id)
  local unsettledInStore = not record or records.isOpen(record) or record.outcome == 'lost'
  if unsettledInStore and not holds.has(instance, id) and not holds.has(holds.STORE, id) then
    holds.take(instance, (ids.split(id)), id, hold.deadline, hold.limits)
  end
end

ledger.commit()
return closed
