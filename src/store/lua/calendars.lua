-- User-defined calendars. `calendars` has each by name, and `calendar-rules` has every version that there has been.
-- `calendar-ends` scores the calendars that have a last day, by that day. `stale-calendars` has the calendars whose
-- schedules may still be on an older version, scored by the time of the edit.
--
-- Guarantee: `meta.calendarStamp` changes with every write to a calendar.

local db = require('lua.db')
local format = require('format')
local meta = require('lua.meta')
local writes = require('lua.writes')

local calendars = {}

function calendars.countSchedules(name)
  return db.call('ZLEXCOUNT', 'catalog', '[calendar:' .. name .. '\t', '(calendar:' .. name .. '\n')
end

-- put.ts describes a change.
function calendars.write(changes)
  if #changes > 0 then meta.calendarStamp = db.uniqueId end
  for _, change in ipairs(changes) do
    if change.row then
      db.call('HSET', 'calendar-rules', change.version, change.rules)
      writes.hset('calendars', change.name, change.row)
      writes.zadd('stale-calendars', db.digits[db.now], change.name)
    else
      writes.hdel('calendars', change.name)
    end
    if change.lastDayAt then
      writes.zadd('calendar-ends', db.digits[change.lastDayAt], change.name)
    else
      writes.zrem('calendar-ends', change.name)
    end
  end
end

-- The calendars that are in use and that end soon or have ended. Gives each name with the start of its last day.
function calendars.ending()
  local soon = db.digits[db.now + format.CALENDAR_WARNING]
  local found, ending = db.call('ZRANGE', 'calendar-ends', '-inf', soon, 'BYSCORE', 'WITHSCORES'), {}
  for i = 1, #found, 2 do
    if calendars.countSchedules(found[i]) > 0 then table.insert(ending, { found[i], tonumber(found[i + 1]) }) end
  end
  return ending
end

return calendars
