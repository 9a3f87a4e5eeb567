-- Applies retention to the schedules whose turn has come, and removes deleted schedules whose history has ended.
--
-- Guarantee: it handles one portion, and discards no record that is waiting for a person to resolve it. A schedule that
--   may have expired stays in `trim` until expire.lua has seen it.
-- Input: the `limit` on schedules and records.
-- Output: whether more is waiting; the store's weight, which is one for each record and each kilobyte of output; and
--   the schedules that have no cursor, and no record that is still to be kept.

local input = ...

local db = require('lua.db')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local meta = require('lua.meta')
local records = require('lua.records')
local retention = require('history.retention')
local unresolved = require('lua.unresolved')
local writes = require('lua.writes')

local LOOK_AGAIN_AFTER, EXPIRY_TURN = 60 * 1000, 10 * 1000
-- Longer than a month, since a name that comes back must not repeat that month's work.
local DELETED_KEPT_FOR = 33 * 24 * 60 * 60 * 1000
local AUDIT_KEPT_FOR = 400 * 24 * 60 * 60 * 1000

local budget, ended = input.limit, {}

-- How many unresolved records there are in a row at the start of a history. There may be thousands, so this bisects.
local function unresolvedAtStart(name)
  local least, most = 0, db.call('ZCARD', 'unresolved:' .. name)
  while least < most do
    local rank = math.floor((least + most) / 2)
    if
      db.call('ZRANGE', 'history:' .. name, rank, rank)[1] == db.call('ZRANGE', 'unresolved:' .. name, rank, rank)[1]
    then
      least = rank + 1
    else
      most = rank
    end
  end
  return least
end

local function isUnresolved(name, member)
  local record = records.get(ids.idIn(member, name))
  return record and record.unresolved > 0
end

-- Returns when to look again, or nothing if only a new record can change matters.
local function trimRecords(name, rules, total)
  local key, deleted = 'history:' .. name, rules.deletedAt > 0
  local unprotected = deleted and total or total - retention.LATEST
  local first = rules.keepsUnresolved and unprotected > 0 and unresolvedAtStart(name) or 0
  if unprotected <= first then return end

  local kept = {}
  local failures = deleted and {} or db.call('ZRANGE', 'failures:' .. name, -retention.LATEST_FAILURES, -1)
  for _, member in ipairs(failures) do
    kept[member] = true
  end
  local keptFrom = db.now < rules.agelessUntil and 0 or math.max(db.now - rules.age, 0)
  local expired = math.max(total - rules.count, db.call('ZLEXCOUNT', key, '-', '(' .. ids.stamps[keptFrom]))
  local last = math.min(unprotected, first + math.min(math.max(expired - first, 0), input.limit) + #failures + 1) - 1
  local before = budget
  for i, member in ipairs(db.call('ZRANGE', key, first, last)) do
    if not kept[member] and not (rules.keepsUnresolved and isUnresolved(name, member)) then
      if first + i > expired then return math.max(ids.instantIn(member) + rules.age + 1, rules.agelessUntil) end
      if retention.discard(name, member) then budget = budget - 1 end
    end
  end
  if deleted or last + 1 < unprotected then return budget < before and db.now or db.now + LOOK_AGAIN_AFTER end
end

local function trim(name)
  if unresolved.resolveBySuccess(name) then return db.now end
  local rules, total = retention.of(name), db.call('ZCARD', 'history:' .. name)
  if rules.deletedAt > 0 and total == 0 then
    local removeAt = math.max(rules.deletedAt + DELETED_KEPT_FOR, retention.agelessUntil)
    if db.now < removeAt then return removeAt end
    return retention.remove(name)
  end

  local again = trimRecords(name, rules, total) or math.huge
  retention.trimReruns(name)
  if rules.isIdle and not rules.hasUnresolved and again > db.now then
    local newest = db.call('ZRANGE', 'history:' .. name, -1, -1)[1]
    local expiresAt = math.max(newest and ids.instantIn(newest) + rules.finalAge or 0, retention.agelessUntil)
    if expiresAt < db.now then table.insert(ended, name) end
    again = math.min(again, expiresAt < db.now and db.now + EXPIRY_TURN or expiresAt + 1)
  end
  return again < math.huge and again
end

for _, name in ipairs(db.call('ZRANGE', 'trim', '-inf', db.digits[db.now], 'BYSCORE', 'LIMIT', 0, budget)) do
  if budget <= 0 then break end
  budget = budget - 1
  local again = trim(name)
  if again then
    writes.zadd('trim', db.digits[again], name)
  else
    writes.zrem('trim', name)
  end
end

if db.now >= retention.agelessUntil then db.call('XTRIM', 'audit', 'MINID', '~', db.digits[db.now - AUDIT_KEPT_FOR]) end
ledger.commit()
local more = db.call('ZCOUNT', 'trim', '-inf', db.digits[db.now]) > 0
return { more and 1 or 0, db.call('HLEN', 'records') + math.floor(meta.outputBytes / 1024), ended }
