-- The part of put.lua that concerns what schedules name: limits, calendars, and the schedules that they run `after`.
--
-- Guarantee: a schedule names only things that exist, and nothing is deleted while a schedule names it. If two changes
--   were checked for cycles separately, only one of them is written.

local reset = require('lua.reset')
local calendars = require('lua.calendars')
local db = require('lua.db')
local gates = require('lua.gates')
local meta = require('lua.meta')
local states = require('lua.states')
local writes = require('lua.writes')

local links = {}

-- Whether all that the caller relied on is still so. put.ts describes the fields.
function links.stillHold(relied)
  if relied.afterEdits and relied.afterEdits ~= meta.afterEdits then return false end
  if relied.calendarStamp and relied.calendarStamp ~= meta.calendarStamp then return false end
  for _, limit in ipairs(relied.changedLimits) do
    if (db.call('HGET', 'limits', limit.name) or '') ~= limit.was then return false end
  end
  for _, name in ipairs(relied.namedLimits) do
    if db.call('HEXISTS', 'limits', name) == 0 then return false end
  end
  for _, name in ipairs(relied.namedSchedules) do
    if not states.get(name) or states.get(name).health == 'deleted' then return false end
  end
  for term, count in pairs(relied.termCounts) do
    if db.call('ZLEXCOUNT', 'catalog', '[' .. term .. '\t', '(' .. term .. '\n') ~= count then return false end
  end
  return true
end

function links.write(relied)
  calendars.write(relied.changedCalendars)
  if #relied.changedLimits + #relied.changedCalendars > 0 then reset.countWrite() end
  if relied.afterEdits then meta.afterEdits = meta.afterEdits + 1 end
  for _, limit in ipairs(relied.changedLimits) do
    if limit.line then
      writes.hset('limits', limit.name, limit.line)
    else
      writes.hdel('limits', limit.name)
      db.call('DEL', 'starts:' .. limit.name)
    end
    gates.touch('limit:' .. limit.name)
  end
end

return links
