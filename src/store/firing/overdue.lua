-- Finds overdue members in every pool. Members of lost batches go back to the due set.
--
-- Guarantee: each round reads the next page, so members that cannot start yet do not hide the members behind them.
-- Input: how late is overdue (`after`), the `limit` on a page, and the number of this `round`.
-- Output: each pool with its overdue members that nobody has planned.

local input = ...

local db = require('lua.db')
local due = require('lua.due')
local writes = require('lua.writes')

local function page(key, ...)
  local count = db.call('ZCOUNT', key, '-inf', db.digits[db.now - input.after])
  if count == 0 then return {} end
  local first = input.round % math.ceil(count / input.limit) * input.limit
  return db.call('ZRANGE', key, first, math.min(first + input.limit, count) - 1, ...)
end

local found = {}
for _, pool in ipairs(due.pools()) do
  local keys = due.keys[pool]
  if db.call('EXISTS', keys.due) + db.call('EXISTS', keys.planned) == 0 then db.call('SREM', 'pools', pool) end
  local unplanned = page(keys.due)
  if #unplanned > 0 then table.insert(found, { pool, unplanned }) end
  due.move(keys.planned, keys.due, page(keys.planned, 'WITHSCORES'))
end

local unreadable = db.call('HRANDFIELD', 'unreadable', 100, 'WITHVALUES')
for i = 1, #unreadable, 2 do
  local listedUntil = tonumber(unreadable[i + 1])
  if listedUntil > 0 and listedUntil < db.now then writes.hdel('unreadable', unreadable[i]) end
end

writes.send()
return found
