-- Decides whether a schedule named in `after` has succeeded.
--
-- Guarantee: a dependency is met only if the schedule's latest occurrence at or before the instant has succeeded, or a
--   manual run for that occurrence has. If the schedule has had no such occurrence, any success counts.

local db = require('lua.db')
local ids = require('lua.ids')
local records = require('lua.records')
local states = require('lua.states')

local MOST_MOVES = 10

local dependencies = {}

-- Ignores an occurrence that was skipped because its period had already run. The occurrence that ran counts instead.
local function latestId(name, instant)
  local covering = records.findCovering(name, instant)
  local function counts(id) return not (records.get(id) and records.get(id).detail:find('^{"code":"already_ran"')) end
  if covering and counts(covering) then return covering end
  local before = '(' .. ids.stamps[instant + 1]
  repeat
    local members = db.call('ZRANGE', 'history:' .. name, before, '-', 'BYLEX', 'REV', 'LIMIT', 0, 20)
    for _, member in ipairs(members) do
      if ids.instantOf(member) and counts(ids.idIn(member, name)) then return ids.idIn(member, name) end
      before = '(' .. member
    end
  until #members == 0
end

local function wasRunByHand(name, id, record, instant)
  -- A stretch may reach past the instant. Its occurrences are then taken to be evenly spaced.
  local spacing = record.count > 1 and (record.at - ids.instantOf(id)) / (record.count - 1) or 1
  local earliest = record.at <= instant and record.at or instant - spacing + 1
  local reruns = db.call('HGETALL', 'reruns:' .. name)
  for i = 1, #reruns, 2 do
    local original = ids.instantOf(reruns[i]) or 0
    for rerun in reruns[i + 1]:gmatch('%S+') do
      local run = original >= earliest and original <= instant and records.get(rerun)
      if run and run.outcome == 'succeeded' and run.resolves > 0 then return true end
    end
  end
  return false
end

-- If an edit moved an occurrence before it started, its replacement counts. The replacement may have no record yet.
local function followMoves(id, instant)
  for _ = 1, MOST_MOVES do
    local record = id and records.get(id)
    local movedTo = record and records.movedTo(record)
    if not movedTo then return id, instant end
    id, instant = records.find(movedTo), ids.instantOf(movedTo)
  end
end

local function judge(name, instant)
  local state = states.get(name)
  -- An occurrence that is still due, or that this script has just started, has no ending yet.
  if not state or states.isChanged(name) or (state.cursor > 0 and state.cursor <= instant) then return false end
  local id = latestId(name, instant)
  if not id then return state.succeededAt > 0 end
  id, instant = followMoves(id, instant)
  local record = id and records.get(id)
  return record and (record.outcome == 'succeeded' or wasRunByHand(name, id, record, instant))
end

local judged = {}

function dependencies.isMet(name, instant)
  local key = name .. ' ' .. db.digits[instant]
  if judged[key] == nil then judged[key] = judge(name, instant) end
  return judged[key]
end

return dependencies
