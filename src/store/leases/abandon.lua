-- Closes occurrences whose holder will not settle them.
--
-- Guarantee: a record changes only if it is still running, and the holder is its claimant or the store.

local callbacks = require('lua.callbacks')
local db = require('lua.db')
local holds = require('lua.holds')
local ledger = require('lua.ledger')
local records = require('lua.records')

-- A receiver may have accepted the work just before the instance died. The receiver has this long to report.
local FIRST_REPORT_WITHIN = 5 * 60 * 1000

-- Releases a hold. If that closes a record, it adds the record's id and line to the list `closed`.
return function(holder, id, ending, closed)
  local record, isStore = records.get(id), holder == holds.STORE
  local isOpen = record and record.outcome == 'running' and (isStore or records.claimantOf(record) == holder)
  local callback = isOpen and not isStore and callbacks.get(id)
  if callback then return holds.handOver(holder, id, math.min(callback.deadline, db.now + FIRST_REPORT_WITHIN)) end
  holds.release(holder, id)
  if isOpen then
    ledger.finish(id, ending, db.now)
    table.insert(closed, { id, records.line(id) })
  end
end
