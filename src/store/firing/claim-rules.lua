-- The rules of a claim, in order. The first rule that gives an answer decides, and an occurrence that passes them all
-- is granted. To add a rule, write one function and list it at the end.
--
-- Guarantee: a rule only reads. claim.lua does the writing that its answer calls for.
-- Input: each rule gets an occurrence: its schedule's `name` and `state`, its `id`, its `member` in the due set, and
--   the instance's `request`. A request with a `move` is for the instant at the cursor. Any other is for a manual run.
-- Output: one of ANSWERS in format/for-lua.ts, or nothing. With `waits`, also the gates that are closed.

local chains = require('lua.chains')
local db = require('lua.db')
local dependencies = require('lua.dependencies')
local format = require('format')
local gates = require('lua.gates')
local holds = require('lua.holds')
local quorum = require('lua.quorum')
local records = require('lua.records')
local reset = require('lua.reset')

local ANSWERS = format.ANSWERS

-- Never twice: an earlier claim would have moved the cursor, or started the manual run.
local function unclaimed(occurrence)
  local state, move = occurrence.state, occurrence.request.move
  if move then return not (state and state.cursor == move.from) and ANSWERS.refused end
  local record = records.get(occurrence.id)
  return not (record and record.outcome == 'pending') and ANSWERS.refused
end

-- The schedule's definition and pauses must be unchanged since the request was worked out.
local function unchanged(occurrence)
  local state, request = occurrence.state, occurrence.request
  if state and state.version == request.version then return end
  -- An edit queues its schedule anew, but not that schedule's manual runs.
  return request.move and ANSWERS.refused or ANSWERS.again
end

local function due(occurrence) return db.now < occurrence.request.claimAt and ANSWERS.again end

-- Never twice: Redis may have forgotten an earlier claim.
local function notReset(occurrence)
  local request = occurrence.request
  if request.move then return reset.forbids(request.dueAt, request.ending) and ANSWERS.again end
  return reset.covers(records.get(occurrence.id)) and ANSWERS.lostInReset
end

-- The instance has already decided that the occurrence must not start, for example because of a pause.
local function noVerdict(occurrence) return occurrence.request.ending and ANSWERS.recorded end

local function inWindow(occurrence) return db.now >= occurrence.request.closesAt and ANSWERS.again end

local function replicated() return not quorum.isOnline() and ANSWERS.refused end

local function dependenciesMet(occurrence)
  local request = occurrence.request
  for i = 1, request.after and #request.after or 0 do
    if not dependencies.isMet(request.after[i], request.instant) then
      return ANSWERS.waits, { 'after:' .. request.after[i] }
    end
  end
end

local function noOverlap(occurrence)
  local overlap = occurrence.request.overlap
  if overlap == 'allow' or occurrence.state.open == 0 then return end
  local isOwnHold = not occurrence.request.move and holds.has(holds.STORE, occurrence.id)
  if isOwnHold and occurrence.state.open == 1 then return end
  -- A catch-up's run must not cause a scheduled occurrence to be skipped, so that occurrence waits instead.
  local run = overlap == 'skip' and occurrence.state.open == 1 and chains.runOf(chains.get(occurrence.name))
  if overlap == 'skip' and not (run and run.outcome == 'running') then return ANSWERS.overlapped end
  return ANSWERS.waits, { 'overlap:' .. occurrence.name }
end

-- An occurrence that has waited for one run of a catch-up must not be overtaken by the next.
local function notOvertaking(occurrence)
  local request = occurrence.request
  if not request.yields or request.overlap == 'allow' then return end
  local gate = 'overlap:' .. occurrence.name
  return gates.countAhead(gate, occurrence.member, request) > 0 and ANSWERS.waits, { gate }
end

-- This rule comes last, so that an occurrence queues for places only when nothing else holds it up.
local function withinLimits(occurrence)
  local request = occurrence.request
  if not request.limits then return end
  local full = gates.ofFullLimits(occurrence.member, request, request.limits)
  return #full > 0 and ANSWERS.waits, full
end

return {
  unclaimed,
  unchanged,
  due,
  notReset,
  noVerdict,
  inWindow,
  replicated,
  dependenciesMet,
  noOverlap,
  notOvertaking,
  withinLimits,
}
