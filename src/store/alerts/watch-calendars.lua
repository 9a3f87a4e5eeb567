-- Tells people of calendars that are about to end.
--
-- Guarantee: there is one event for each calendar and last day.
-- Input: none.
-- Output: none.

local calendars = require('lua.calendars')
local db = require('lua.db')
local events = require('lua.events')

for _, ending in ipairs(calendars.ending()) do
  local name, lastDayAt = ending[1], db.digits[ending[2]]
  if db.call('HGET', 'calendars-told', name) ~= lastDayAt then
    events.raise('calendar_ending', name .. ' ' .. lastDayAt)
    db.call('HSET', 'calendars-told', name, lastDayAt)
  end
end
