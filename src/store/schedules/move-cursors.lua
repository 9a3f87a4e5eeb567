-- Moves cursors to where other zone data puts them.
--
-- Guarantee: a cursor stays if its schedule has changed or fired since the caller read it. It also stays if its
--   occurrence is waiting, or may have run before a reset. No cursor moves to a recorded instant.
-- Input: the `moves`. Optionally the `zoneData` to put on record, as the data by which every cursor was worked out.
-- Output: the zone data that the store has on record. During a roll call, "later".

local input = ...

local meta = require('lua.meta')

if input.zoneData then meta.zoneData = input.zoneData end
if #input.moves == 0 then return meta.zoneData end

local reset = require('lua.reset')
local due = require('lua.due')
local gates = require('lua.gates')
local ledger = require('lua.ledger')
local states = require('lua.states')

if reset.isRollCallOpen() then return 'later' end
for _, move in ipairs(input.moves) do
  local state = states.get(move.name)
  local isAsRead = state and state.version == move.version and state.cursor == move.from
  if isAsRead and move.to > state.highest and not gates.waitOf(move.name) and not reset.forbids(move.from) then
    states.update(move.name, { cursor = move.to, wall = move.wall or 0 })
    due.set(move.pool, move.name, move.to + move.jitter)
  end
end
ledger.commit()
return meta.zoneData
