-- Each pool has two sorted sets, scored by when a start is due. A member is a schedule's name, or a manual run's id.
-- It waits in `due`, and moves to `planned` when it is put in a batch.
--
-- Guarantee: a member that moves is added to one set before it leaves the other.

local db = require('lua.db')
local values = require('lua.values')
local writes = require('lua.writes')

local due = {
  keys = values.memo(function(pool) return { due = 'due:' .. pool, planned = 'planned:' .. pool } end),
}

-- Puts a member in the due set at `dueAt`. With no `dueAt`, takes the member out of the pool.
function due.set(pool, member, dueAt)
  local keys = due.keys[pool]
  if dueAt then
    writes.zadd(keys.due, db.digits[dueAt], member)
  else
    writes.zrem(keys.due, member)
  end
  writes.zrem(keys.planned, member)
end

-- When a member is due, if it is in the pool.
function due.get(pool, member)
  local keys = due.keys[pool]
  return tonumber(db.call('ZSCORE', keys.due, member) or db.call('ZSCORE', keys.planned, member) or nil)
end

-- `scored` is a reply of ZRANGE WITHSCORES.
function due.move(from, to, scored)
  for i = 1, #scored, 2 do
    writes.zadd(to, scored[i + 1], scored[i])
    writes.zrem(from, scored[i])
  end
end

-- For a member that the caller will load by itself.
function due.setPlanned(pool, member, dueAt)
  due.move(due.keys[pool].due, due.keys[pool].planned, { member, db.digits[dueAt] })
end

function due.pools() return db.call('SMEMBERS', 'pools') end

return due
