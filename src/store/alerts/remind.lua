-- Raises a reminder for each schedule that still has unresolved occurrences when its reminder falls due.
--
-- Guarantee: a schedule gets one reminder in each interval, however many instances call this.
-- Input: the `usual` interval, for schedules with none of their own, and the `limit` on schedules.
-- Output: how many schedules it looked at.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')

meta.remindAfter = input.usual
local names = db.call('ZRANGE', 'reminders', '-inf', db.digits[db.now], 'BYSCORE', 'LIMIT', 0, input.limit)
if #names == 0 then return 0 end

local format = require('format')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local states = require('lua.states')
local unresolved = require('lua.unresolved')

for _, name in ipairs(names) do
  local newest, own = db.call('ZRANGE', 'unresolved:' .. name, -1, -1)[1], states.policyOf(name).remindAfter
  if newest then
    if (own > 0 and own or input.usual) < format.NEVER then ledger.raise('reminder', ids.idIn(newest, name)) end
    unresolved.remindLater(name, 'GT')
  else
    db.call('ZREM', 'reminders', name)
  end
end
ledger.commit()
return #names
