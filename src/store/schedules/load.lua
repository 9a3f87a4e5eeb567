-- Reads schedules.
--
-- Guarantee: all of them are read at one instant.
-- Input: their `names`.
-- Output: the fields of a Snapshot, which load.ts describes; then the calendars' stamp, the rows, the states and
--   the waits.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')

return {
  db.now,
  meta.resetThrough,
  meta.floor,
  meta.createdAt,
  meta.afterEdits,
  meta.staging,
  meta.calendarStamp,
  db.fetch('schedules', input.names),
  db.fetch('states', input.names),
  db.call('EXISTS', 'waits') == 1 and db.fetch('waits', input.names) or {},
}
