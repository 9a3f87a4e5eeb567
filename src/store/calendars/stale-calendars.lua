-- Lists the calendars whose schedules may still be on an older version.
--
-- Guarantee: a calendar leaves the list only if no calendar has been written since the caller began to retime for it.
-- Input: the least `age` of a calendar's edit. Also any calendars that the caller is `done` with, and the `stamp` that
--   it read before it began on them.
-- Output: their names.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')

if input.stamp == meta.calendarStamp then db.callWithList('ZREM', 'stale-calendars', input.done) end
local changedBy = input.age > 0 and db.digits[db.now - input.age] or '+inf'
return db.call('ZRANGE', 'stale-calendars', '-inf', changedBy, 'BYSCORE')
