-- Looks through a portion of the audit, newest first.
--
-- Guarantee: it only reads.
-- Input: the position `before` which to go on; the `limit` on entries; and the filters `schedule`, `by`, `types`,
--   `since` and `through`.
-- Output: the position and the line of each entry that matches, and where to go on, if there may be more.

local input = ...

local db = require('lua.db')
local format = require('format')
local lines = require('lua.lines')

local PORTION = 2000

local function matches(entry)
  return entry
    and (not input.schedule or entry.schedule == input.schedule)
    and (not input.by or entry.by == input.by)
    and (not input.types or input.types[entry.type])
    and entry.at >= input.since
    and entry.at <= input.through
end

-- A stream position is never earlier than its entry's time, so `since` can bound the read. `through` cannot, because a
-- position may be later than its entry's time after the clock was ahead.
local newest = input.before and '(' .. input.before or '+'
local entries, found = db.call('XREVRANGE', 'audit', newest, db.digits[input.since], 'COUNT', PORTION), {}
for _, entry in ipairs(entries) do
  local position, line = entry[1], entry[2][2]
  local mayMatch = not input.schedule or line:find(input.schedule, 1, true)
  if mayMatch and matches(lines.parse(format.AUDIT, line)) then table.insert(found, { position, line }) end
  if #found == input.limit then return { found, position } end
end
return { found, #entries == PORTION and entries[PORTION][1] }
