-- Claims occurrences for an instance. Only a grant from this script starts an action.
--
-- Guarantee: every occurrence is judged by the rules in claim-rules.lua, and sees the effects of the earlier
--   occurrences in this claim. A claim that is sent again gets the same answers, except that a grant that has since
--   been closed is refused.
-- Input: `instance` and `sequence` make the claim's token. `groups` pairs each request with the names of the
--   schedules that make it. `endings` gives, by answer, what a rule records.
-- Output: one answer for each name, the time, and the quorum. Nothing while this instance may not claim yet.

local input = ...

local callbacks = require('lua.callbacks')
local db = require('lua.db')
local due = require('lua.due')
local format = require('format')
local gates = require('lua.gates')
local holds = require('lua.holds')
local leases = require('lua.leases')
local ledger = require('lua.ledger')
local lines = require('lua.lines')
local meta = require('lua.meta')
local quorum = require('lua.quorum')
local records = require('lua.records')
local reset = require('lua.reset')
local rules = require('firing.claim-rules')
local states = require('lua.states')
local values = require('lua.values')

local ANSWERS = format.ANSWERS
local ANSWERS_KEPT_FOR = 60 * 60 * 1000

local token = input.instance .. ':' .. db.digits[input.sequence]
local lastClaimKey = 'claim:' .. input.instance

local function remember(answers)
  local line = lines.print(format.LAST_CLAIM, { sequence = input.sequence, answers = answers })
  db.call('SET', lastClaimKey, line, 'PX', ANSWERS_KEPT_FOR)
end

-- Answers a claim that was sent again. The instance has not acted on any earlier reply, so every grant that it still
-- holds can be renewed.
local function replay(earlier)
  local answers = {}
  for _, group in ipairs(input.groups) do
    for _, name in ipairs(group.names) do
      local id, answer = name .. group.request.suffix, earlier:sub(#answers + 1, #answers + 1)
      if answer == ANSWERS.granted and not holds.has(input.instance, id) then answer = ANSWERS.refused end
      if answer == ANSWERS.granted then
        holds.transfer(input.instance, input.instance, id, db.now + group.request.heldFor)
      end
      answers[#answers + 1] = answer
    end
  end
  -- Written again, so that the WAIT that follows on this connection has something to wait for.
  ledger.commit(function() remember(earlier) end)
  return table.concat(answers)
end

if reset.isRollCallOpen() or db.caller.epoch ~= meta.epoch or leases.isNewcomer(input.instance) then return end
if not leases.isLive(input.instance) then error('this instance holds no lease') end
local last = lines.parse(format.LAST_CLAIM, db.call('GET', lastClaimKey) or '')
if last and last.sequence > input.sequence then error('a delayed copy of an old claim') end
if last and last.sequence == input.sequence then return { replay(last.answers), db.now, quorum.size() } end

local function judge(occurrence)
  for i = 1, #rules do
    local answer, closed = rules[i](occurrence)
    if answer then return answer, closed end
  end
  return ANSWERS.granted
end

local function start(name, id, request)
  if request.move then
    ledger.start(name, id, request.move, token)
  else
    records.update(id, { outcome = 'running', claim = token, startedAt = db.now })
    holds.releasePending(id)
  end
  holds.take(input.instance, name, id, db.now + request.heldFor, request.limits)
  if request.callback then callbacks.expect(id, request.callback, db.now) end
end

local function record(name, id, request, ending)
  if request.move then return ledger.recordStretch(name, request.move, ending) end
  holds.releasePending(id)
  ledger.finish(id, ending, db.now)
end

local function wait(name, member, request, closed)
  -- A manual run that only waits must not make scheduled occurrences look like overlaps.
  if not request.move and holds.has(holds.STORE, member) then
    holds.release(holds.STORE, member)
    holds.take(holds.QUEUE, name, member, holds.NO_DEADLINE)
  end
  local limits = table.concat(request.limits or {}, ',')
  gates.wait(member, values.with(request, { limits = limits }), closed)
end

local names = {}
for _, group in ipairs(input.groups) do
  for _, name in ipairs(group.names) do
    names[#names + 1] = name
  end
end
states.load(names)

local answers = {}
for _, group in ipairs(input.groups) do
  local request = group.request
  for _, name in ipairs(group.names) do
    local id = name .. request.suffix
    local member = request.move and name or id
    local answer, closed = judge({ name = name, id = id, member = member, request = request, state = states.get(name) })
    local ending = answer == ANSWERS.recorded and request.ending or input.endings[answer]
    if answer == ANSWERS.granted then start(name, id, request) end
    if ending then record(name, id, request, ending) end
    if answer == ANSWERS.waits then wait(name, member, request, closed) end
    if answer == ANSWERS.granted or ending then
      gates.leave(member)
      due.set(request.pool, member, request.nextDueAt)
    end
    answers[#answers + 1] = answer
  end
end

answers = table.concat(answers)
ledger.commit(function() remember(answers) end)
return { answers, db.now, quorum.size() }
