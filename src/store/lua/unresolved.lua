-- What a person still has to deal with. This is the only file that changes a record's `unresolved` and `resolution`.
--
-- A record's `resolution` applies to all of its occurrences. A single occurrence of a stretch is resolved by a mark in
-- `resolved:NAME`. A mark is scored by its instant, and its text is the instant, a space and the resolution.
--
-- Guarantee: `tally` keeps the counts and the reminders in step with the records.

local db = require('lua.db')
local format = require('format')
local ids = require('lua.ids')
local meta = require('lua.meta')
local records = require('lua.records')
local states = require('lua.states')
local values = require('lua.values')
local writes = require('lua.writes')

local BY_SUCCESS = '{"type":"later_success"}'

local unresolved = {}

-- How many more records this script may resolve by a later success. Trimming goes on with the rest.
local budget = 500
local opened, recovering = {}, {}

local function marksBetween(name, from, through)
  return db.call('ZCOUNT', 'resolved:' .. name, db.digits[from], db.digits[through])
end

-- Counts the unresolved occurrences of an unsuccessful scheduled record. Call it whenever the record grows or is split.
function unresolved.open(id)
  local record = records.get(id)
  if record.resolution ~= '' then return end
  local left = record.count == 0 and format.MOST_COUNTED + 1
    or record.count - marksBetween((ids.split(id)), ids.instantOf(id), record.at)
  records.update(id, { unresolved = math.max(left, 0) })
  table.insert(opened, id)
end

function unresolved.resolveAll(id, resolution) records.update(id, { unresolved = 0, resolution = resolution }) end

-- Whether somebody has dealt with an occurrence. Also gives the id of its record, if it has one.
function unresolved.isResolved(name, instant)
  local id = records.findCovering(name, instant)
  local record = id and records.get(id)
  if not record then return false end
  return record.resolution ~= '' or marksBetween(name, instant, instant) > 0, id
end

-- Resolves one occurrence. Returns false if it was resolved already, or has no record. An occurrence that a pause
-- skipped is marked too, so that no later catch-up runs it again.
function unresolved.resolve(name, instant, resolution)
  local isResolved, id = unresolved.isResolved(name, instant)
  if isResolved or not id then return false end
  local record = records.get(id)
  if record.count == 1 then
    unresolved.resolveAll(id, resolution)
  else
    db.call('ZADD', 'resolved:' .. name, db.digits[instant], db.digits[instant] .. ' ' .. resolution)
    if record.unresolved > 0 then unresolved.open(id) end
  end
  return true
end

-- With `recovery: next`, resolves the records from before the latest success. Returns whether any such records remain.
function unresolved.resolveBySuccess(name)
  local state = states.get(name)
  if not state or state.recovery ~= 'next' or state.unresolved == 0 then return false end
  local before = '(' .. ids.stamps[state.succeededAt]
  for _, member in ipairs(db.call('ZRANGE', 'unresolved:' .. name, '-', before, 'BYLEX', 'LIMIT', 0, budget + 1)) do
    if budget == 0 then return true end
    budget = budget - 1
    local id = ids.idIn(member, name)
    if records.get(id) and records.get(id).unresolved > 0 then
      unresolved.resolveAll(id, BY_SUCCESS)
    else
      writes.unlistOnce('unresolved:' .. name, member)
    end
  end
  return false
end

-- Call this after a record is given an ending. Returns whether more occurrences are unresolved than before.
function unresolved.noteEnding(name, id, ending)
  local record = records.get(id)
  if ending.needsResolving and record.trigger == 'schedule' then
    unresolved.open(id)
    return records.get(id).unresolved > record.unresolved
  end
  -- The record was lost, and its true outcome has now arrived.
  if record.unresolved > 0 then records.update(id, { unresolved = 0 }) end
  if ending.outcome ~= 'succeeded' then return false end
  if record.resolves > 0 then unresolved.resolve(name, record.resolves, '{"type":"run","id":"' .. id .. '"}') end
  if states.get(name) and states.get(name).unresolved > 0 then recovering[name] = true end
  return false
end

-- Sets the time of a schedule's next reminder. `option` is for ZADD.
function unresolved.remindLater(name, option)
  local own = states.policyOf(name).remindAfter
  db.call('ZADD', 'reminders', option, db.digits[db.now + (own > 0 and own or meta.remindAfter)], name)
end

-- How the counts of unresolved occurrences change, by schedule and by category. A category's count leaves out one
-- occurrence for each record, because the category's index counts the records.
local function changes()
  local bySchedule, byCategory, someId = {}, {}, {}
  local function count(id, record, sign)
    if not record or record.unresolved == 0 then return end
    local name, category = ids.split(id), records.categoryOf(record)
    bySchedule[name], someId[name] = (bySchedule[name] or 0) + sign * record.unresolved, id
    byCategory[category] = (byCategory[category] or 0) + sign * (record.unresolved - 1)
  end
  records.eachChanged(function(id, old, new)
    count(id, old, -1)
    count(id, new, 1)
  end)
  return bySchedule, byCategory, someId
end

-- Call this once, before the records are saved. Returns one record's id for each schedule that people were alerted
-- about and that now has nothing unresolved.
function unresolved.tally()
  for _, id in ipairs(opened) do
    local state, record = states.get((ids.split(id))), records.get(id)
    local isFollowed = state and record and state.recovery == 'next' and state.succeededAt > record.at
    if isFollowed and record.unresolved > 0 then unresolved.resolveAll(id, BY_SUCCESS) end
  end
  for name in pairs(recovering) do
    unresolved.resolveBySuccess(name)
  end

  local bySchedule, byCategory, someId = changes()
  for category, change in pairs(byCategory) do
    if change ~= 0 then db.call('HINCRBY', 'unresolved-in-stretches', category, db.digits[change]) end
  end
  local cleared = {}
  for name, change in pairs(bySchedule) do
    local state = states.get(name)
    if state then
      local left = math.max(state.unresolved + change, 0)
      states.set(name, values.with(state, { unresolved = left, alerted = left > 0 and state.alerted or 0 }))
      if left == 0 and state.recovery == 'soon-next' then states.update(name, { recovery = 'next' }) end
      if left == 0 then writes.zrem('reminders', name) end
      if left > 0 and state.unresolved == 0 then unresolved.remindLater(name, 'LT') end
      if left == 0 and state.alerted == 1 then table.insert(cleared, someId[name]) end
    end
  end
  return cleared
end

return unresolved
