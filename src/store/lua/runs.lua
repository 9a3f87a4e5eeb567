-- The beginning of a manual run, and its end if it is cancelled before it starts.
--
-- Guarantee: every request raises its schedule's count of `runs`. So if the count is unchanged since a rerun was judged
--   safe, no other run has been requested since.

local db = require('lua.db')
local due = require('lua.due')
local gates = require('lua.gates')
local holds = require('lua.holds')
local ledger = require('lua.ledger')
local meta = require('lua.meta')
local records = require('lua.records')
local reset = require('lua.reset')
local states = require('lua.states')

local runs = {}

-- Writes a pending record with these `fields`. The caller puts it in the due set.
function runs.request(name, id, holder, fields)
  fields.trigger, fields.outcome, fields.at, fields.count = 'manual', 'pending', db.now, 1
  fields.claim = db.digits[meta.serial + 1]
  records.set(id, records.new(fields))
  holds.take(holder, name, id, holds.NO_DEADLINE)
  states.update(name, { runs = states.get(name).runs + 1 })
end

-- Cancels a pending run. Do not call this during a roll call. `endings` has `cancelled` and `lostInReset`.
function runs.cancel(id, endings)
  ledger.finish(id, reset.covers(records.get(id)) and endings.lostInReset or endings.cancelled, db.now)
  holds.releasePending(id)
  gates.leave(id)
  for _, pool in ipairs(due.pools()) do
    due.set(pool, id, nil)
  end
end

return runs
