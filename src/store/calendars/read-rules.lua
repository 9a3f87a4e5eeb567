-- Reads versions of calendars.
--
-- Guarantee: it only reads.
-- Input: some `versions`, or nothing.
-- Output: their rules as JSON; or else every version that there is.

local input = ...

local db = require('lua.db')

return input.versions and db.fetch('calendar-rules', input.versions) or db.call('HKEYS', 'calendar-rules')
