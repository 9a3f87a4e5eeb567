-- Wakes the members whose gates have opened. It only queues them again: a claim still judges each one.
--
-- Guarantee: a woken member keeps its place in a limit's queue for only a few seconds. So a member that no instance
--   claims does not block the others for long.
-- Input: the `pools` whose members the caller will load itself, and the `limit` on members.
-- Output: those members, each with its pool; and in how many milliseconds to call again, or -1 if nothing is expected.

local input = ...

local db = require('lua.db')
local dependencies = require('lua.dependencies')
local due = require('lua.due')
local gates = require('lua.gates')
local limits = require('lua.limits')
local meta = require('lua.meta')
local states = require('lua.states')
local values = require('lua.values')
local writes = require('lua.writes')

local PLACE_KEPT_FOR = 5000
-- A rate may be counted over a day.
local FURTHEST_WAKEUP = 25 * 60 * 60 * 1000

local budget, own, isOwnPool = input.limit, {}, {}
for _, pool in ipairs(input.pools) do
  isOwnPool[pool] = true
end

local function wake(member, wait)
  budget = budget - 1
  gates.save(member, values.with(wait, { wokenAt = db.now }))
  db.call('ZADD', 'woken', db.digits[db.now], member)
  if not isOwnPool[wait.pool] then return due.set(wait.pool, member, db.now) end
  due.setPlanned(wait.pool, member, db.now)
  table.insert(own, { wait.pool, member })
end

local function eachAsleep(members, act)
  for _, member in ipairs(members) do
    local wait = gates.waitOf(member)
    if wait and wait.wokenAt == 0 then act(member, wait) end
  end
end

local function openLimit(gate, name)
  local free = math.min(limits.free(name), input.limit)
  eachAsleep(free > 0 and db.call('ZRANGE', 'gate:' .. gate, 0, free - 1) or {}, function(member, wait)
    local full = gates.ofFullLimits(member, wait, values.list(wait.limits))
    if #full == 0 then return wake(member, wait) end
    for _, other in ipairs(full) do
      if not db.call('ZSCORE', 'gate:' .. other, member) then return gates.wait(member, wait, full) end
    end
  end)
  local freedAt = gates.hasQueue(gate) and limits.nextFreedAt(name) or 0
  if freedAt > db.now then gates.wakeAt(gate, freedAt) end
end

-- This gate's queue is scored by the members' instants. Woken members stay in the queue until they are claimed.
local function openAfter(gate, name)
  local key, from = 'gate:' .. gate, '-inf'
  while budget > 0 do
    local instant = db.call('ZRANGE', key, from, '+inf', 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES')[2]
    if not instant then return end
    if dependencies.isMet(name, tonumber(instant)) then
      eachAsleep(db.call('ZRANGE', key, instant, instant, 'BYSCORE', 'LIMIT', 0, budget), wake)
    end
    from = '(' .. instant
  end
end

local function openOverlap(gate, name)
  local state = states.get(name)
  if not state or state.open == 0 then eachAsleep(db.call('ZRANGE', 'gate:' .. gate, 0, 0), wake) end
end

local open = { limit = openLimit, after = openAfter, overlap = openOverlap }

-- The entries scored up to `from`, or else from `through` on. Scores that far ahead come from a clock that has since
-- gone back.
local function outside(key, from, through)
  local early = db.call('ZRANGE', key, '-inf', db.digits[from], 'BYSCORE', 'LIMIT', 0, input.limit)
  return #early > 0 and early or db.call('ZRANGE', key, db.digits[through], '+inf', 'BYSCORE', 'LIMIT', 0, input.limit)
end

for _, gate in ipairs(outside('wakeups', db.now, db.now + FURTHEST_WAKEUP)) do
  if budget <= 0 then break end
  db.call('ZREM', 'wakeups', gate)
  local type, name = gate:match('^(%l+):(.*)$')
  open[type](gate, name)
end

for _, member in ipairs(outside('woken', db.now - PLACE_KEPT_FOR, db.now + PLACE_KEPT_FOR)) do
  gates.recall(member)
  db.call('ZREM', 'woken', member)
end

-- A scheduled occurrence that a reset covers can never start. Recall it now, so that people hear of it promptly.
local resetThrough = db.digits[meta.resetThrough]
for _, member in ipairs(db.call('ZRANGE', 'waiting', '-inf', resetThrough, 'BYSCORE', 'LIMIT', 0, input.limit)) do
  if not member:find('@') then gates.recall(member) end
end

writes.send()
local soonest = db.call('ZRANGE', 'wakeups', 0, 0, 'WITHSCORES')[2]
return { own, soonest and math.max(soonest - db.now, 0) or -1 }
