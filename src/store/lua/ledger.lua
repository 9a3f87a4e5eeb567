-- The only ways in which a cursor moves and an occurrence ends. Nothing is written until `commit`.
--
-- Guarantee: a cursor passes an instant only together with the record that stands for it, and that record is written
-- first. A `move` is described in format/move.ts, and an `ending` in format/record.ts.

local chains = require('lua.chains')
local db = require('lua.db')
local events = require('lua.events')
local format = require('format')
local gates = require('lua.gates')
local health = require('lua.health')
local ids = require('lua.ids')
local meta = require('lua.meta')
local records = require('lua.records')
local reset = require('lua.reset')
local states = require('lua.states')
local unresolved = require('lua.unresolved')
local values = require('lua.values')
local writes = require('lua.writes')

-- Trimming waits this long after an ending, to stay out of a burst and to handle many records at once.
local TRIM_DELAY = 5000

local ledger = {}

local toTrim, toRaise = {}, {}
-- By schedule: the id of the last scheduled record that this script wrote. That record is not in any index yet.
local lastWritten = {}

-- By move and then by state: the state after that move.
local advanced = values.memo(function(move)
  return values.memo(function(state)
    local highest = math.max(state.highest, move.through)
    return values.with(state, { cursor = move.next or 0, wall = move.wall or 0, highest = highest })
  end)
end)

local function advance(name, id, move)
  states.set(name, advanced[move][states.get(name)])
  lastWritten[name] = id
end

local function recordFor(move, fields)
  fields.trigger, fields.at, fields.count = 'schedule', move.through, move.count
  fields.revision, fields.tags, fields.origin = move.revision, move.tags, move.origin
  return records.new(fields)
end

-- A script makes only one claim, so the occurrences that start with equal moves have equal records.
local runningRecords = {}

-- Records the instant at a cursor as running under a claim, and moves the cursor past it.
function ledger.start(name, id, move, claim)
  runningRecords[move] = runningRecords[move]
    or recordFor(move, { outcome = 'running', claim = claim, startedAt = db.now })
  records.set(id, runningRecords[move])
  advance(name, id, move)
end

-- Undoes `start` for an occurrence that its claimant has not started and never will. Returns whether it could.
function ledger.giveBack(name, id, request)
  local state = states.get(name)
  if not state or state.version ~= request.version then return false end
  if not request.move then
    records.update(id, { outcome = 'pending', claim = db.digits[meta.serial + 1], startedAt = 0 })
    return true
  end
  if state.highest ~= request.move.from then return false end
  records.remove(id)
  states.update(
    name,
    { cursor = request.move.from, wall = request.move.fromWall or 0, highest = request.move.from - 1 }
  )
  return true
end

function ledger.trimSoon(name) toTrim[name] = true end

-- Raises an event about an occurrence, when the ledger is committed.
function ledger.raise(event, id)
  table.insert(toRaise, { event, id })
  local name = ids.split(id)
  local asksForHelp = event == 'unhealthy' or event == 'unresolved' or event == 'reminder'
  if asksForHelp and states.get(name) then states.update(name, { alerted = 1 }) end
end

-- Ends an occurrence, or the last `count` occurrences of a stretch.
function ledger.finish(id, ending, finishedAt, count)
  local name, record = ids.split(id), records.get(id)
  records.update(id, {
    outcome = ending.outcome,
    failure = ending.failure or '',
    detail = ending.detail or '',
    -- A lost occurrence keeps the steps and the output that it had reported.
    steps = ending.steps,
    output = ending.output,
    finishedAt = finishedAt,
  })
  ledger.trimSoon(name)
  gates.touchSchedule(name)
  local event = health.noteEnding(name, ending, record.at, count or 1)
  if unresolved.noteEnding(name, id, ending) and not event then
    event = health.tellsUnresolved(name) and 'unresolved'
  end
  if event then ledger.raise(event, id) end
  if ending.tellOutput then ledger.raise('output', id) end
  if record.resolves > 0 then writes.later(function() chains.noteEnding(name, id) end) end
end

-- The id of the schedule's last record, if the move follows on from that record and has the same cause.
local function continuedBy(name, move, ending)
  -- After a rewind there are records of instants that are still to come.
  local before = '(' .. ids.stamps[math.max(db.now, move.from) + 1]
  local member = not lastWritten[name]
    and db.call('ZRANGE', 'history:' .. name, before, '-', 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  local id = lastWritten[name] or member and ids.idIn(member, name)
  local last = id and records.get(id)
  return last
    and last.trigger == 'schedule'
    and last.outcome == ending.outcome
    and last.failure == ending.failure
    and last.detail == ending.detail
    and last.claim == ''
    and last.note == ''
    and last.resolution == ''
    and last.revision == move.revision
    and last.at == states.get(name).highest
    and id
end

-- Records the instants of a move as not run, and moves the cursor past them. A count of zero means too many to count.
function ledger.recordStretch(name, move, ending)
  local id = continuedBy(name, move, ending)
  if id then
    local before = records.get(id).count
    local counted = before > 0 and move.count > 0 and before + move.count <= format.MOST_COUNTED
    records.update(id, { at = move.through, count = counted and before + move.count or 0 })
  else
    id = name .. move.suffix
    records.set(id, recordFor(move, {}))
  end
  advance(name, id, move)
  ledger.finish(id, ending, db.now, move.count > 0 and move.count or format.MOST_COUNTED)
end

-- Records an instant that no cursor will pass, unless it has a record already.
function ledger.recordPassed(name, move, ending)
  local id = name .. move.suffix
  if records.get(id) or records.find(id) then return end
  records.set(id, recordFor(move, {}))
  states.update(name, { highest = math.max(states.get(name).highest, move.through) })
  ledger.finish(id, ending, db.now)
end

-- `onDecided` is called as soon as the records and the cursors are written, before anything that only tidies up.
function ledger.commit(onDecided)
  for _, id in ipairs(unresolved.tally()) do
    ledger.raise('resolved', id)
  end
  if records.haveChanged() or states.haveChanged() then reset.countWrite() end
  -- Events are written before their causes. If the script fails half-way, an extra notice is better than a lost one.
  for _, event in ipairs(toRaise) do
    events.raise(unpack(event))
  end
  records.save()
  writes.sendValues()
  states.save()
  writes.sendValues()
  if onDecided then onDecided() end
  writes.send()
  local scored, at = {}, db.digits[db.now + TRIM_DELAY]
  for name in pairs(toTrim) do
    table.insert(scored, at)
    table.insert(scored, name)
  end
  db.callWithList('ZADD', 'trim', scored, 'LT')
end

return ledger
