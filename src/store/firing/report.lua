-- Takes a receiver's report on an occurrence that finishes later.
--
-- Guarantee: the first ending wins, and only `lost` is ever replaced. It is safe to repeat.
-- Input: the `id`; and its `ending`, or else the `output` so far, if there is any.
-- Output: whether this ended the occurrence, and its record's line. Nothing if it has no record.

local input = ...

local callbacks = require('lua.callbacks')
local db = require('lua.db')
local holds = require('lua.holds')
local ledger = require('lua.ledger')
local records = require('lua.records')

local id = input.id
local record, callback = records.get(id), callbacks.get(id)
if not record or not callback then return end

local holder = callbacks.holderOf(id, record)
local ends = input.ending and (record.outcome == 'running' or record.outcome == 'lost')
if ends then
  ledger.finish(id, input.ending, db.now)
  if holder then holds.release(holder, id) end
elseif record.outcome == 'running' then
  records.update(id, { output = input.output })
  -- The instance may have died before it recorded that the work was accepted. This report shows that it was, so the
  -- receiver gets its full deadline.
  if holder == holds.STORE then holds.transfer(holder, holder, id, callback.deadline) end
end

ledger.commit()
return { ends and 1 or 0, records.line(id) }
