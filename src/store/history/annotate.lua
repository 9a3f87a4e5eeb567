-- Sets a record's note.
--
-- Guarantee: nothing else in the record changes. A note is replaced only if it is still the note that the caller read.
-- Input: the record's `id`, the new `note` and the one that it `replaces` as JSON, and the audit `entry`.
-- Output: 1, or 0 if the record or its note is not what the caller read.

local input = ...

local audit = require('lua.audit')
local ledger = require('lua.ledger')
local records = require('lua.records')

local record = records.get(input.id)
if not record or record.note ~= input.replaces then return 0 end
audit.add(input.entry)
records.update(input.id, { note = input.note })
ledger.commit()
return 1
