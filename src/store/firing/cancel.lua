-- Cancels an occurrence.
--
-- Guarantee: a pending occurrence is closed here. A running occurrence is only asked to stop, since only its instance
--   knows how it ends. The instance reads the request when it renews its lease. A receiver that reports by callback is
--   told in the reply to its next report. A second request closes the occurrence without waiting for that receiver.
-- Input: the `id`, the audit `entry`, the `endings` for a pending occurrence, and the ending `abandoned`.
-- Output: closed, asked, finished or unknown. For a pending occurrence during a roll call, "later".

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local callbacks = require('lua.callbacks')
local db = require('lua.db')
local holds = require('lua.holds')
local ledger = require('lua.ledger')
local records = require('lua.records')
local runs = require('lua.runs')
local values = require('lua.values')

-- Long enough for any live instance to have read the request.
local REQUEST_KEPT_FOR = 5 * 60 * 1000

local record = records.get(input.id)
if not record then return 'unknown' end
if not records.isOpen(record) then return 'finished' end
if record.outcome == 'pending' and reset.isRollCallOpen() then return 'later' end
audit.add(input.entry)

local callback = record.outcome == 'running' and callbacks.get(input.id)
if callback and callback.cancelledBy ~= '' and holds.has(holds.STORE, input.id) then
  ledger.finish(input.id, input.abandoned, db.now)
  holds.release(holds.STORE, input.id)
  ledger.commit()
  return 'closed'
elseif callback then
  callbacks.set(input.id, values.with(callback, { cancelledBy = input.entry.by }))
  ledger.commit()
  if holds.has(holds.STORE, input.id) then return 'asked' end
end

if record.outcome == 'running' then
  local key = 'cancels:' .. records.claimantOf(record)
  for _, id in ipairs(db.call('HKEYS', key)) do
    if not (records.get(id) and records.isOpen(records.get(id))) then db.call('HDEL', key, id) end
  end
  db.call('HSET', key, input.id, input.entry.by)
  db.call('PEXPIRE', key, REQUEST_KEPT_FOR)
  return 'asked'
end

runs.cancel(input.id, input.endings)
ledger.commit()
return 'closed'
