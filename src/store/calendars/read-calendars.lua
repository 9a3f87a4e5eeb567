-- Reads user-defined calendars.
--
-- Guarantee: it only reads.
-- Input: the `names` of some calendars, or nothing for all of them.
-- Output: the stamp; and for each calendar its name, its JSON and how many schedules name it.

local input = ...

local calendars = require('lua.calendars')
local db = require('lua.db')
local meta = require('lua.meta')

local names, found = input.names or db.call('HKEYS', 'calendars'), {}
for i, row in ipairs(db.fetch('calendars', names)) do
  if row then table.insert(found, { names[i], row, calendars.countSchedules(names[i]) }) end
end
return { meta.calendarStamp, found }
