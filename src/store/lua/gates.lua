-- Where unclaimed occurrences wait. A gate is `limit:NAME`, `after:NAME` or `overlap:NAME`, and `gate:GATE` is its
-- queue. `waits` describes each waiting member, `waiting` lists them all, and `wakeups` has the gates to look at.
-- `waiting-runs:NAME` has a schedule's waiting manual runs.
--
-- Guarantee: a waiting member stays in its pool's due set, timed for the end of its window. So no fault here can keep
--   it from being recorded. Every limit's queue has the same order, oldest first, and free places go to the front of
--   the queue. So no two members wait for each other, and no member is passed over for ever.

local db = require('lua.db')
local due = require('lua.due')
local format = require('format')
local ids = require('lua.ids')
local limits = require('lua.limits')
local lines = require('lua.lines')
local paces = require('lua.paces')
local values = require('lua.values')

local LAST_CALL = 30 * 1000

local gates = {}

-- A member's score in the queue of a limit or an overlap. A catch-up's run sorts after all other members.
local function rankOf(wait) return db.digits[wait.dueAt + (wait.yields or 0) * format.NEVER] end

local anyWaiting = db.call('EXISTS', 'waits') == 1

function gates.waitOf(member) return anyWaiting and lines.parse(format.WAIT, db.call('HGET', 'waits', member) or '') end

function gates.save(member, wait) db.call('HSET', 'waits', member, lines.print(format.WAIT, wait)) end

function gates.hasQueue(gate) return anyWaiting and db.call('EXISTS', 'gate:' .. gate) == 1 end

function gates.wakeAt(gate, instant) db.call('ZADD', 'wakeups', 'LT', db.digits[instant], gate) end

local touched = {}

-- Says that something has happened which may open a gate.
function gates.touch(gate)
  if not anyWaiting or touched[gate] then return end
  touched[gate] = gates.hasQueue(gate)
  if touched[gate] then gates.wakeAt(gate, db.now) end
end

-- Touches the gates that depend on a schedule's occurrences.
function gates.touchSchedule(name)
  if not anyWaiting then return end
  gates.touch('after:' .. name)
  gates.touch('overlap:' .. name)
end

-- A pace stops holding an occurrence back near the end of its window. The target may refuse an early start, but further
-- waiting would certainly miss the occurrence.
local function pacedUntil(wait)
  local halfWindow = math.floor((wait.closesAt - wait.dueAt) / 2)
  return wait.closesAt - math.min(halfWindow, LAST_CALL)
end

local function isPace(gate) return gate:find('^limit:') and paces.isPace(gate:sub(#'limit:' + 1)) end

local function hasLapsed(gate, wait) return isPace(gate) and db.now >= pacedUntil(wait) end

-- How many members are ahead of one in the queue of a limit or an overlap, or would be if it joined.
function gates.countAhead(gate, member, wait)
  local key = 'gate:' .. gate
  return db.call('ZRANK', key, member) or db.call('ZCOUNT', key, '-inf', rankOf(wait))
end

-- The gates of the limits that have no free place for a member. Members ahead of it in a queue get their places first.
function gates.ofFullLimits(member, wait, names)
  local full = {}
  for _, name in ipairs(names) do
    local gate = 'limit:' .. name
    local ahead = gates.countAhead(gate, member, wait)
    if ahead >= limits.free(name) and not hasLapsed(gate, wait) then table.insert(full, gate) end
  end
  return full
end

local function runsKeyOf(member) return member:find('@') and 'waiting-runs:' .. ids.split(member) end

function gates.waitingRuns(name) return anyWaiting and db.call('SMEMBERS', 'waiting-runs:' .. name) or {} end

local function quit(member, gate)
  db.call('ZREM', 'gate:' .. gate, member)
  gates.touch(gate)
end

function gates.leave(member)
  local wait = gates.waitOf(member)
  if not wait then return end
  for _, gate in ipairs(values.list(wait.gates)) do
    quit(member, gate)
  end
  db.call('ZREM', 'waiting', member)
  db.call('ZREM', 'woken', member)
  if runsKeyOf(member) then db.call('SREM', runsKeyOf(member), member) end
  db.call('HDEL', 'waits', member)
end

-- Makes a waiting member due again, to be judged afresh.
function gates.recall(member)
  local wait = gates.waitOf(member)
  if wait then due.set(wait.pool, member, wait.dueAt) end
  gates.leave(member)
end

-- Makes a member wait at the gates in `closed`. The member joins a limit's queue only when that limit blocks it, so it
-- keeps no place from others before then. While any limit blocks it, it stays in every limit's queue that it has
-- joined.
function gates.wait(member, wait, closed)
  local before, joined, isJoined = gates.waitOf(member), { unpack(closed) }, {}
  for _, gate in ipairs(closed) do
    isJoined[gate] = true
  end
  for _, gate in ipairs(values.list(before and before.gates or '')) do
    if not isJoined[gate] and gate:find('^limit:') and closed[1]:find('^limit:') and not hasLapsed(gate, wait) then
      table.insert(joined, gate)
    elseif not isJoined[gate] then
      quit(member, gate)
    end
  end

  local recallAt = wait.closesAt
  for _, gate in ipairs(joined) do
    if isPace(gate) then recallAt = pacedUntil(wait) end
  end

  anyWaiting = true
  local own = { gates = table.concat(joined, ','), wokenAt = 0, recallAt = recallAt, yields = wait.yields or 0 }
  gates.save(member, values.with(wait, own))
  if runsKeyOf(member) then db.call('SADD', runsKeyOf(member), member) end
  db.call('ZADD', 'waiting', db.digits[wait.dueAt], member)
  if before then db.call('ZREM', 'woken', member) end
  for _, gate in ipairs(closed) do
    local score = gate:find('^after:') and db.digits[wait.instant] or rankOf(wait)
    if db.call('ZADD', 'gate:' .. gate, score, member) == 1 or before then gates.touch(gate) end
  end
  due.set(wait.pool, member, recallAt)
end

return gates
