-- Reads which occurrences of a schedule's stretches have been resolved one by one.
--
-- Guarantee: it only reads.
-- Input: the schedule's `name`, the instants `from` and `through` which to look, and the `limit` on marks.
-- Output: the marks, oldest first.

local input = ...

local db = require('lua.db')

local from, through = db.digits[input.from], db.digits[input.through]
return db.call('ZRANGE', 'resolved:' .. input.name, from, through, 'BYSCORE', 'LIMIT', 0, input.limit)
