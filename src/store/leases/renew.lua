-- Renews an instance's lease, and tells it the news.
--
-- Guarantee: after a silence or a change of server, no instance is taken for dead until all have had a lease's time to
--   return. An instance stays a newcomer until an established instance has seen it join, or no older instance is alive.
-- Input: the `instance`, the length of its `lease`, its `info` as JSON, and its `testimony` if the epoch has changed.
-- Output: the fields of a Renewal, which lease.ts describes.

local input = ...

local db = require('lua.db')
local leases = require('lua.leases')
local meta = require('lua.meta')
local quorum = require('lua.quorum')
local reset = require('lua.reset')
local server = require('lua.server')

local DAY = 24 * 60 * 60 * 1000

local instance, expiry = input.instance, db.digits[db.now + input.lease]

local function noteClockStep()
  -- A clock that leaps forward may be wrong. Trimming by age waits a day, so that somebody can correct the clock.
  if db.now - meta.seenAt > DAY then meta.agelessUntil = db.now + DAY end
  if meta.seenAt - db.now <= input.lease / 2 then return end
  meta.agelessUntil = math.min(meta.agelessUntil, db.now + DAY)
  for _, other in ipairs(leases.live()) do
    db.call('ZADD', 'leases', 'LT', expiry, other)
  end
end

-- An earlier newcomer counts as an elder too, since a roll call would accept its testimony.
local function hasElder()
  for _, other in ipairs(leases.live()) do
    if leases.joinedAt(other) < leases.joinedAt(instance) then return true end
  end
  return false
end

if input.testimony then reset.hear(instance, input.testimony, input.lease) end
noteClockStep()
if leases.wereInterrupted(input.lease) then
  meta.graceUntil, meta.gracedEpoch = db.now + input.lease, meta.epoch
end
meta.seenAt, meta.lease = db.now, input.lease

local lapsed = not leases.isLive(instance)
if tonumber(db.call('ZSCORE', 'leases', instance) or 0) == 0 then
  reset.countWrite()
  db.call('ZADD', 'newcomers', db.digits[meta.serial], instance)
end
db.call('ZADD', 'leases', expiry, instance)
db.call('HSET', 'instances', instance, input.info)

if leases.isNewcomer(instance) then
  if server.isPrivate or not hasElder() then db.call('ZREM', 'newcomers', instance) end
elseif db.caller.epoch == meta.epoch then
  db.call('ZREMRANGEBYSCORE', 'newcomers', '-inf', db.digits[db.caller.serial])
end

return cjson.encode({
  lapsed = lapsed,
  isNewcomer = leases.isNewcomer(instance),
  hasNewcomers = db.call('EXISTS', 'newcomers') == 1,
  inRollCall = reset.isRollCallOpen(),
  resetAt = meta.resetAt,
  resetThrough = meta.resetThrough,
  quorum = quorum.size(),
  hasQuorum = quorum.isOnline(),
  cancels = db.call('HGETALL', 'cancels:' .. instance),
  paces = db.call('HKEYS', 'paces'),
  instances = leases.liveInstances(),
})
