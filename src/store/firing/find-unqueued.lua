-- Walks a portion of the schedules, and finds any that may have dropped out of their pool's due set.
--
-- Guarantee: it only reads. A whole walk, from the cursor 0 back to 0, meets every schedule that was there throughout.
-- Input: the `cursor` from the last portion, and the `limit` on schedules.
-- Output: the next cursor, and the members: schedules' names, and the ids of pending manual runs.

local input = ...

local db = require('lua.db')
local due = require('lua.due')
local format = require('format')
local gates = require('lua.gates')
local holds = require('lua.holds')
local lines = require('lua.lines')
local records = require('lua.records')

local cursor, found = unpack(db.call('HSCAN', 'states', input.cursor, 'COUNT', input.limit))
local members, isPast = {}, {}
for _, holder in ipairs({ holds.STORE, holds.QUEUE }) do
  for _, id in ipairs(holds.sample(holder, input.limit / 10)) do
    if records.get(id) and records.get(id).outcome == 'pending' then table.insert(members, id) end
  end
end
for i = 1, #found, 2 do
  local state = lines.parse(format.STATE, found[i + 1])
  if state and state.cursor > 0 then
    table.insert(members, found[i])
    isPast[found[i]] = state.cursor < db.now and not gates.waitOf(found[i])
  end
end

-- A schedule with a past cursor may be queued for the wrong time, or may only be waiting out its jitter. Only the
-- caller can tell which.
local queued = {}
for _, pool in ipairs(due.pools()) do
  for _, key in pairs(due.keys[pool]) do
    for i, score in ipairs(db.callWithList('ZMSCORE', key, members)) do
      if score and not (isPast[members[i]] and tonumber(score) > db.now) then queued[members[i]] = true end
    end
  end
end

local unqueued = {}
for _, member in ipairs(members) do
  if not queued[member] and db.call('HEXISTS', 'unreadable', member) == 0 then table.insert(unqueued, member) end
end
return { cursor, unqueued }
