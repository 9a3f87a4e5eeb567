-- The places in limits. `places:NAME` has the occurrences that hold a place, `starts:NAME` has a rate's recent starts,
-- and `held-limits` has the limits of each occurrence. Only holds.lua takes and releases places.
--
-- Guarantee: `free` counts what this script has taken, so no limit is exceeded, within a claim or between claims.

local db = require('lua.db')
local format = require('format')
local lines = require('lua.lines')
local paces = require('lua.paces')
local values = require('lua.values')
local writes = require('lua.writes')

-- A rate dates a start from this long after its claim, or from its end if that is sooner. The delay allows for the time
-- in transit, so that the receiver also sees no more than the rate.
local START_DELAY = 250

local limits = {}

-- A limit that cannot be read lets nothing through.
limits.definitions = values.memo(
  function(name) return lines.parse(format.LIMIT, db.call('HGET', 'limits', name) or '') end
)

local running = values.memo(function(name) return db.call('ZCARD', 'places:' .. name) end)
local started = values.memo(function(name)
  db.call('ZREMRANGEBYSCORE', 'starts:' .. name, '-inf', db.digits[db.now - limits.definitions[name].per])
  -- Starts that are dated in the future come from a clock that has since gone back.
  db.call('ZREMRANGEBYSCORE', 'starts:' .. name, '(' .. db.digits[db.now + 60 * 1000], '+inf')
  return db.call('ZCARD', 'starts:' .. name)
end)

local function hasRate(name) return limits.definitions[name] and limits.definitions[name].starts > 0 end

function limits.free(name)
  if paces.isPace(name) then
    local most, startAt = paces.allowance(name)
    return db.now < startAt and 0 or most - running[name]
  end
  local limit = limits.definitions[name]
  if not limit then return 0 end
  local byCount = limit.concurrent > 0 and limit.concurrent - running[name] or math.huge
  return math.min(byCount, hasRate(name) and limit.starts - started[name] or math.huge)
end

-- When a rate or a pace next frees a place by the passing of time. Zero if it never will.
function limits.nextFreedAt(name)
  if paces.isPace(name) then return select(2, paces.allowance(name)) end
  local oldest = hasRate(name) and db.call('ZRANGE', 'starts:' .. name, 0, 0, 'WITHSCORES')[2]
  return oldest and oldest + limits.definitions[name].per or 0
end

function limits.take(id, names)
  db.call('HSET', 'held-limits', id, table.concat(names, ','))
  for _, name in ipairs(names) do
    running[name] = running[name] + 1
    writes.zadd('places:' .. name, '0', id)
    if paces.isPace(name) then paces.noteStart(name) end
    if hasRate(name) then
      started[name] = started[name] + 1
      writes.zadd('starts:' .. name, db.digits[db.now + START_DELAY], id)
    end
  end
end

local anyHeld

local function heldBy(id)
  if anyHeld == nil then anyHeld = db.call('EXISTS', 'held-limits') == 1 end
  return values.list(anyHeld and db.call('HGET', 'held-limits', id) or '')
end

-- Releases an occurrence's place in a pace. Returns the name of the pace, if there was one.
function limits.releasePace(id)
  for _, name in ipairs(heldBy(id)) do
    if paces.isPace(name) then
      writes.zrem('places:' .. name, id)
      return name
    end
  end
end

-- Releases all of an occurrence's places. Returns the names of their limits.
function limits.release(id)
  local names = heldBy(id)
  for _, name in ipairs(names) do
    writes.zrem('places:' .. name, id)
    if hasRate(name) then db.call('ZADD', 'starts:' .. name, 'XX', 'LT', db.digits[db.now], id) end
  end
  if #names > 0 then writes.hdel('held-limits', id) end
  return names
end

return limits
