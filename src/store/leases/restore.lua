-- Gives a claim that Redis forgot a `lost` record of its own, which its claimant can then settle.
--
-- Guarantee: each instant still has one record. If a lost stretch covers the claim's instant, the stretch is split
--   around it. If no record does, nothing is written until the cursor has passed the instant again.
-- Input: the `claim`, the `covering` record that the caller found, the `parts` that are left of it, the `highest`
--   recorded instant that the caller saw, and the `ending`.
-- Output: 1 if it was written, or 0 for not yet.

local input = ...

local db = require('lua.db')
local ledger = require('lua.ledger')
local records = require('lua.records')
local reruns = require('lua.reruns')
local states = require('lua.states')
local unresolved = require('lua.unresolved')
local values = require('lua.values')

local claim, ending = input.claim, input.ending
local scheduled, state = claim.trigger == 'schedule', states.get(claim.name)
local covering = input.covering and records.get(input.covering.id)

if input.covering then
  local asFound = covering and covering.outcome == 'lost' and covering.at == input.covering.at
  if not asFound or covering.claim:find(':') then return 0 end
  records.remove(input.covering.id)
elseif records.get(claim.id) then
  return 0
elseif scheduled and state and (state.highest ~= input.highest or (state.cursor > 0 and state.cursor <= claim.at)) then
  return 0
end

for _, part in ipairs(input.parts) do
  records.set(claim.name .. part.suffix, values.with(covering, { at = part.through, count = part.count }))
  unresolved.open(claim.name .. part.suffix)
end
local record = records.new({
  trigger = claim.trigger,
  outcome = ending.outcome,
  failure = ending.failure,
  detail = ending.detail,
  at = claim.at,
  count = 1,
  revision = claim.revision,
  claim = claim.token,
  finishedAt = covering and covering.finishedAt or db.now,
  tags = claim.tags,
  origin = claim.origin,
  resolves = claim.resolves,
  note = covering and covering.note or '',
})
records.set(claim.id, record)

if scheduled then unresolved.open(claim.id) end
if claim.original then reruns.add(claim.name, claim.original, claim.id) end
if scheduled and state then states.update(claim.name, { highest = math.max(state.highest, claim.at) }) end
ledger.commit()
return 1
