-- Makes the next manual runs of the catch-ups that are under way.
--
-- Guarantee: a run is made only if nothing has happened since it was judged safe: no other run of its schedule, and no
--   reset. Few are under way at once, so that scheduled occurrences find room.
-- Input: the `pools` that the caller serves, and the `most` runs of one catch-up that may be under way in each.
-- Output: the new runs, each with its pool, for the caller to load; and in how many milliseconds a chain is ready, or
--   -1. Nothing if there is no catch-up.

local input = ...

local db = require('lua.db')

local underWay = db.call('SMEMBERS', 'catching-up')
if #underWay == 0 then return end

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local due = require('lua.due')
local format = require('format')
local gates = require('lua.gates')
local holds = require('lua.holds')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local lines = require('lua.lines')
local meta = require('lua.meta')
local records = require('lua.records')
local reruns = require('lua.reruns')
local runs = require('lua.runs')
local states = require('lua.states')
local unresolved = require('lua.unresolved')
local values = require('lua.values')
local writes = require('lua.writes')

if reset.isRollCallOpen() then return { {}, -1 } end

local made, withRoom = {}, {}

-- A run that waits at a gate is not counted. It takes up no room, and must not keep out the run that it waits for.
local function countActive(key)
  for _, id in ipairs(db.call('SMEMBERS', key)) do
    if gates.waitOf(id) then db.call('SREM', key, id) end
  end
  return db.call('SCARD', key)
end

local function takeTurn(name, chain, by)
  local turn = lines.parse(format.TURN, db.call('LINDEX', 'turns:' .. name, 0) or '')
  -- A script that was applied only in part may have used up this turn.
  local earlier = turn and records.get(turn.id)
  if not turn or (earlier and earlier.outcome ~= 'pending') then return chains.drop(name, chain) end
  local instant = ids.instantOf(turn.original)
  if unresolved.isResolved(name, instant) then
    db.call('LPOP', 'turns:' .. name)
    chains.count(chain.catchUp, 'needless', 1)
    return chains.lineUp(name, chain, 0)
  end
  local _, suffix = ids.split(turn.id)
  reruns.add(name, turn.original, turn.id)
  audit.add({ type = 'ran', schedule = name, subject = suffix, by = by, detail = turn.detail })
  local fields = { revision = chain.revision, tags = chain.tags, origin = turn.origin, resolves = instant }
  runs.request(name, turn.id, holds.QUEUE, fields)
  due.setPlanned(chain.pool, turn.id, db.now)
  writes.zrem(chains.key('ready', chain.catchUp, chain.pool), name)
  writes.later(function()
    db.call('LPOP', 'turns:' .. name)
    chains.save(name, values.with(chain, { run = turn.id, runs = states.get(name).runs }))
    db.call('SADD', chains.key('active', chain.catchUp, chain.pool), turn.id)
  end)
  table.insert(made, { chain.pool, turn.id })
end

local function advance(catchUp, pool)
  local key, ready = 'catch-up:' .. catchUp, chains.key('ready', catchUp, pool)
  local by, stoppedBy, resetThrough = unpack(db.fetch(key, { 'by', 'stoppedBy', 'resetThrough' }))
  local wasReset = tonumber(resetThrough) ~= meta.resetThrough
  if wasReset then db.call('HSET', key, 'reset', 1) end

  local room = input.most - countActive(chains.key('active', catchUp, pool))
  if room <= 0 then return end
  for _, name in ipairs(db.call('ZRANGE', ready, '-inf', db.digits[db.now], 'BYSCORE', 'LIMIT', 0, room)) do
    local chain, state = chains.get(name), states.get(name)
    if not chain or chain.catchUp ~= catchUp or chain.run ~= '' then
      db.call('ZREM', ready, name)
    elseif state and state.runs == chain.runs and not wasReset and not stoppedBy then
      takeTurn(name, chain, by)
    else
      chains.drop(name, chain)
    end
  end
  table.insert(withRoom, ready)
end

for _, catchUp in ipairs(underWay) do
  for _, pool in ipairs(input.pools) do
    advance(catchUp, pool)
  end
end
ledger.commit()

local soonest = math.huge
for _, ready in ipairs(withRoom) do
  soonest = math.min(soonest, tonumber(db.call('ZRANGE', ready, 0, 0, 'WITHSCORES')[2] or math.huge))
end
return { made, soonest < math.huge and math.max(soonest - db.now, 0) or -1 }
