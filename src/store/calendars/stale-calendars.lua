-- Lists the calendars whose schedules may still be on an older version.
--
-- Guarantee: a calendar leaves the list only if no calendar has been written since the caller began to retime for it.
-- Input: the least `age` of their change, and any that the caller is `done` with, by the `stamp` that it began at.
-- Output: their names.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')

if input.stamp == meta.calendarStamp then db.callWithList('ZREM', 'stale-calendars', input.done) end
local changedBy = input.age > 0 and db.digits[db.now - input.age] or '+inf'
return db.call('ZRANGE', 'stale-calendars', '-inf', changedBy, 'BYSCORE')
