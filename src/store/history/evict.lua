-- Discards records to bring the store under its cap.
--
-- Guarantee: it spares the latest records, and the latest failures, of each schedule that is neither deleted nor ended.
--   Unless `precious` is set, it also spares precious records: unresolved records, and records under a schedule's own
--   retention. Taking a precious record shows in the status and raises an event, at most once a day.
-- Input: `members` of the indexes in `keys`, oldest first; the `excess` weight to shed; whether to take `precious`
--   records. On a second call, which of the schedules with no cursor have `ended`.
-- Output: how many members it looked at, and the excess that is left. If it needs `ended`, it discards nothing, and
--   also returns the names of the schedules with no cursor.

local input = ...

local db = require('lua.db')
local events = require('lua.events')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local meta = require('lua.meta')
local records = require('lua.records')
local retention = require('history.retention')
local values = require('lua.values')
local writes = require('lua.writes')

local DAY = 24 * 60 * 60 * 1000

local rulesOf = values.memo(retention.of)

if not input.ended then
  local idle, seen = {}, {}
  for _, member in ipairs(input.members) do
    local name = ids.split(ids.idIn(member))
    if not seen[name] and rulesOf[name].isIdle then table.insert(idle, name) end
    seen[name] = true
  end
  if #idle > 0 then return { 0, input.excess, idle } end
end

local ended = {}
for _, name in ipairs(input.ended or {}) do
  ended[name] = true
end

local function hasEnded(name) return rulesOf[name].deletedAt > 0 or rulesOf[name].isIdle and ended[name] end

local function isProtected(name, member)
  if hasEnded(name) then return false end
  return (db.call('ZREVRANK', 'history:' .. name, member) or math.huge) < retention.LATEST
    or (db.call('ZREVRANK', 'failures:' .. name, member) or math.huge) < retention.LATEST_FAILURES
end

local function isPrecious(name, record) return rulesOf[name].isOwn or record and record.unresolved > 0 end

local excess, looked = input.excess, 0
for _, member in ipairs(input.members) do
  if excess <= 0 then break end
  looked = looked + 1
  local id = ids.idIn(member)
  local name, suffix = ids.split(id)
  local record, ownMember = records.get(id), ids.stamps[ids.instantIn(member)] .. suffix
  local precious = isPrecious(name, record)
  if (input.precious or not precious) and not isProtected(name, ownMember) and retention.discard(name, ownMember) then
    excess = excess - 1 - (record and #record.output / 1024 or 0)
    -- An unreadable record does not say where it is listed.
    for _, key in ipairs(record and {} or input.keys) do
      writes.unlist(key, member)
    end
    -- An ended schedule expires with its last record.
    if hasEnded(name) then ledger.trimSoon(name) end
    if precious and db.now - meta.cutAt > DAY then
      events.raise('history_cut', '')
      meta.cutAt = db.now
    end
  end
end

ledger.commit()
return { looked, math.ceil(excess), {} }
