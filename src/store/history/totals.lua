-- Counts what the store holds.
--
-- Guarantee: it takes as long with a million records as with a few.
-- Input: the `healths` and the keys of the `categories` and of the `unresolved` ones to count, and how late is overdue
--   (`overdueAfter`).
-- Output: the time; the live instances; each pool with its members and its overdue ones; the counts by health, by
--   category and of the unresolved; the calendars that are ending; some unreadable members; and
--   the store's condition, as JSON.

local input = ...

local calendars = require('lua.calendars')
local db = require('lua.db')
local due = require('lua.due')
local leases = require('lua.leases')
local meta = require('lua.meta')
local quorum = require('lua.quorum')

local function countDue(pool, through)
  local keys = due.keys[pool]
  return db.call('ZCOUNT', keys.due, '-inf', through) + db.call('ZCOUNT', keys.planned, '-inf', through)
end

local pools, healths, categories = {}, {}, {}
for i, pool in ipairs(due.pools()) do
  pools[i] = { pool, countDue(pool, '+inf'), countDue(pool, db.digits[db.now - input.overdueAfter]) }
end
for i, health in ipairs(input.healths) do
  healths[i] = db.call('ZLEXCOUNT', 'catalog', '[health:' .. health .. '\t', '(health:' .. health .. '\n')
end
for i, key in ipairs(input.categories) do
  categories[i] = db.call('ZCARD', key)
end
local unresolved = {}
for i, key in ipairs(input.unresolved) do
  local records = db.call('ZCARD', key)
  local further = records > 0 and db.call('HGET', 'unresolved-in-stretches', (key:gsub('/unresolved$', '')))
  unresolved[i] = records + math.max(tonumber(further or 0), 0)
end

return {
  db.now,
  leases.liveInstances(),
  pools,
  healths,
  categories,
  unresolved,
  calendars.ending(),
  db.call('HRANDFIELD', 'unreadable', 20),
  cjson.encode({
    waiting = db.call('ZCARD', 'waiting'),
    replicas = meta.replicas,
    quorum = quorum.size(),
    hasQuorum = quorum.isOnline(),
    inRollCall = meta.rollCallAt > 0,
    resetAt = meta.resetAt,
    writtenAt = meta.writtenAt,
    cutAt = meta.cutAt,
    requeuedAt = meta.requeuedAt,
    requeued = meta.requeued,
  }),
}
