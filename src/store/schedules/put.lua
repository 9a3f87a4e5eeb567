-- Defines, edits, pauses or deletes schedules, and defines or deletes limits and calendars.
--
-- Guarantee: it writes every change or none. A change of timing first records what the old timing had due. The new
--   timing never starts from an instant that is already recorded.
-- Input: the `puts`, the `edits` that they share, the `links` that they rely on, the time until which all these are
--   valid (`validThrough`), the `entries` for the audit, and which `portion` of a staged change this is.
-- Output: written; stale if something has moved since the caller read the schedules; busy while another change is
--   staged; or later during a roll call.

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local db = require('lua.db')
local due = require('lua.due')
local gates = require('lua.gates')
local health = require('lua.health')
local ledger = require('lua.ledger')
local links = require('schedules.links')
local meta = require('lua.meta')
local records = require('lua.records')
local staging = require('schedules.staging')
local states = require('lua.states')
local unresolved = require('lua.unresolved')
local values = require('lua.values')
local writes = require('lua.writes')

local CHANGES_KEPT = 1000

local function setCursor(name, cursor)
  states.update(name, { cursor = cursor and cursor.at or 0, wall = cursor and cursor.wall or 0 })
end

-- Undoes a clock that was ahead. Drops the records of future instants that never started, except the instants to
-- `keep`.
local function rewind(name, to)
  local kept = {}
  for _, each in ipairs(to.keep) do
    local whole = records.get(each.copyOf)
    local isFree = each.id == each.copyOf or not records.get(each.id)
    if whole and isFree then kept[each.id] = values.with(whole, { at = each.at, count = 1 }) end
  end
  for _, id in ipairs(to.drop) do
    if records.get(id) then records.remove(id) end
  end
  for id, record in pairs(kept) do
    records.set(id, record)
    if record.unresolved > 0 then unresolved.open(id) end
  end
  states.update(
    name,
    { highest = to.highest, cursor = 0, succeededAt = math.min(states.get(name).succeededAt, db.now) }
  )
end

-- Applies a change of timing. Returns "later" or "stale" if the change cannot be applied now.
local function retime(name, retiming, jitter)
  local state = states.get(name)
  local isOldDue = state.cursor > 0 and state.cursor <= db.now
  local isNewDue = #retiming.candidates > 0 and retiming.candidates[1].at <= db.now
  local wouldDecide = isOldDue or isNewDue or #retiming.passed > 0
  if wouldDecide and reset.isRollCallOpen() then return 'later' end
  local seen = retiming.seen
  if seen and (seen.highest ~= state.highest or seen.runs ~= state.runs) then return 'stale' end
  if retiming.rewind then rewind(name, retiming.rewind) end
  local moved = retiming.redirect and records.get(retiming.redirect.id)
  if moved and records.movedTo(moved) and moved.resolution == '' then
    ledger.finish(retiming.redirect.id, retiming.redirect.ending, moved.finishedAt)
  end

  for _, stretch in ipairs(retiming.overdue) do
    if stretch.move.from == states.get(name).cursor and stretch.move.from <= db.now then
      if reset.forbids(stretch.dueAt, stretch.ending) then return 'stale' end
      if stretch.staysAs then return setCursor(name, stretch.staysAs) end
      ledger.recordStretch(name, stretch.move, stretch.ending)
    end
  end
  state = states.get(name)
  if state.cursor > 0 and state.cursor <= db.now then return 'stale' end

  -- The change is dated from when the caller read the clock. So a candidate that has passed since then is due at once.
  local first
  for _, candidate in ipairs(retiming.candidates) do
    if not first and candidate.at > state.highest then first = candidate end
  end
  if not first and #retiming.candidates > 0 then return 'stale' end
  if first and first.at <= db.now and not retiming.rewind and reset.forbids(first.at + jitter) then return 'stale' end
  setCursor(name, first)

  for _, stretch in ipairs(retiming.passed) do
    if reset.forbids(stretch.move.from + jitter, stretch.ending) then return 'stale' end
    ledger.recordPassed(name, stretch.move, stretch.ending)
  end
end

local function hasLeftPool(edit) return edit.deleted or edit.oldPool and edit.oldPool ~= edit.pool end

-- A catch-up notices other edits at its next run. In a pool that nobody serves there would be no next run.
local function leaveCatchUp(name)
  local chain = chains.get(name)
  if chain then chains.drop(name, chain) end
end

local function writeTerms(write, terms, name)
  for term in terms:gmatch('[^\t]+') do
    write(term .. '\t' .. name)
  end
end
local function addTerm(member) writes.list('catalog', member) end
local function removeTerm(member) writes.unlist('catalog', member) end

if input.portion and not staging.awaits(input.portion) then return 'written' end
if not input.portion and meta.staging ~= '' then return 'busy' end
if db.now > input.validThrough then return 'stale' end
local names, pools = {}, {}
for i, put in ipairs(input.puts) do
  names[i] = put.name
end
states.load(names)
if input.links and not links.stillHold(input.links) then return 'stale' end
local unused = states.new({ highest = meta.floor })

for _, put in ipairs(input.puts) do
  local name, edit = put.name, input.edits[put.edit]
  states.set(name, states.get(name) or unused)
  if states.get(name).version ~= edit.version then return 'stale' end
  states.update(name, { version = edit.version + 1, recovery = edit.recovery })
  -- Mark a deletion only after retiming, so that what it records still affects the schedule's health and raises alerts.
  health.noteChange(name, false)
  local refusal = edit.retiming and retime(name, edit.retiming, edit.jitter)
  if refusal then return refusal end
  if edit.deleted then health.noteChange(name, true) end

  writes.hset('schedules', name, put.row)
  writeTerms(addTerm, put.newTerms, name)
  writeTerms(removeTerm, put.oldTerms, name)
  if edit.policy then writes.hset('policies', name, edit.policy) end
  writes.hdel('unreadable', name)
  local cursor = states.get(name).cursor
  due.set(edit.pool, name, cursor > 0 and cursor + edit.jitter)
  pools[edit.pool] = true

  if edit.oldPool then
    if edit.oldPool ~= edit.pool then due.set(edit.oldPool, name, nil) end
    if not edit.policy then writes.hdel('policies', name) end
  end
  if edit.oldPool or cursor == 0 then ledger.trimSoon(name) end
end

for _, entry in ipairs(input.entries) do
  audit.add(entry)
end
for pool in pairs(pools) do
  db.call('SADD', 'pools', pool)
end
if input.links then links.write(input.links) end
-- What was waiting is due again, to be judged by the new definition.
for _, name in ipairs(names) do
  gates.leave(name)
  for _, id in ipairs(gates.waitingRuns(name)) do
    gates.recall(id)
  end
  gates.touchSchedule(name)
end
ledger.commit()
if input.portion then staging.noteWritten(input.portion) end
for _, put in ipairs(input.puts) do
  -- The edit may have shortened the schedule's time between reminders.
  if states.get(put.name).unresolved > 0 then unresolved.remindLater(put.name, 'LT') end
  if hasLeftPool(input.edits[put.edit]) then leaveCatchUp(put.name) end
  if put.changes and db.call('RPUSH', 'changes:' .. put.name, unpack(put.changes)) > CHANGES_KEPT then
    db.call('LPOP', 'changes:' .. put.name)
  end
end
return 'written'
