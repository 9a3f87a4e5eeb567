-- What an unfinished occurrence holds: its place in its schedule's count for `overlap`, and its places in limits. This
-- is the only file that takes or releases those places. A hold has a holder and a deadline.
--
-- Guarantee: a hold is released at most once, however often its release is asked for.

local db = require('lua.db')
local gates = require('lua.gates')
local ids = require('lua.ids')
local limits = require('lua.limits')
local states = require('lua.states')
local values = require('lua.values')
local writes = require('lua.writes')

local holds = {
  -- A holder is an instance, STORE or QUEUE. The store holds unclaimed manual runs, and work whose receiver will report
  -- the outcome later.
  STORE = 'store',
  -- The queue holds manual runs that may have to wait. They do not count for overlap yet.
  QUEUE = 'queue',
  NO_DEADLINE = '+inf',
}

local keys = values.memo(function(holder) return 'held:' .. holder end)
-- A cache, by holder and then by id, of whether the occurrence is held.
local known = values.memo(function() return {} end)

local function counting(change)
  return values.memo(function(state) return values.with(state, { open = math.max(state.open + change, 0) }) end)
end
local withOneMore, withOneFewer = counting(1), counting(-1)

local function count(name, changedStates)
  local state = states.get(name)
  if state then states.set(name, changedStates[state]) end
end

local function add(holder, id, deadline)
  known[holder][id] = true
  writes.zadd(keys[holder], deadline == holds.NO_DEADLINE and deadline or db.digits[deadline], id)
end

local function drop(holder, id)
  known[holder][id] = false
  writes.zrem(keys[holder], id)
end

-- Reads many holds in one command, so that `has` need not read them one by one.
function holds.load(holder, list)
  for i, deadline in ipairs(db.callWithList('ZMSCORE', keys[holder], list)) do
    known[holder][list[i]] = deadline ~= false
  end
end

function holds.has(holder, id)
  if known[holder][id] == nil then holds.load(holder, { id }) end
  return known[holder][id]
end

-- The ids of up to `limit` holds whose deadline is no later than `through`.
function holds.list(holder, through, limit)
  local list = db.call('ZRANGE', keys[holder], '-inf', through, 'BYSCORE', 'LIMIT', 0, limit)
  for _, id in ipairs(list) do
    known[holder][id] = true
  end
  return list
end

-- The ids of up to `limit` holds, at random.
function holds.sample(holder, limit) return db.call('ZRANDMEMBER', keys[holder], limit) end

-- Takes a hold for an occurrence of the schedule `name`. The occurrence must not be held already.
function holds.take(holder, name, id, deadline, limitNames)
  add(holder, id, deadline)
  if holder ~= holds.QUEUE then count(name, withOneMore) end
  if limitNames then limits.take(id, limitNames) end
end

-- Gives a hold a new deadline, and a new holder if `to` is not `from`.
function holds.transfer(from, to, id, deadline)
  if from ~= to then drop(from, id) end
  add(to, id, deadline)
end

-- Passes a hold to the store, for work whose receiver will report later. The work keeps its places in limits. It gives
-- up its place in a pace, because a pace counts only open requests.
function holds.handOver(from, id, deadline)
  holds.transfer(from, holds.STORE, id, deadline)
  local pace = limits.releasePace(id)
  if pace then gates.touch('limit:' .. pace) end
end

function holds.release(holder, id)
  if not holds.has(holder, id) then return end
  drop(holder, id)
  if holder == holds.QUEUE then return end
  local name = ids.split(id)
  count(name, withOneFewer)
  gates.touchSchedule(name)
  for _, limit in ipairs(limits.release(id)) do
    gates.touch('limit:' .. limit)
  end
end

function holds.releasePending(id)
  holds.release(holds.STORE, id)
  holds.release(holds.QUEUE, id)
end

return holds
