-- The leases of instances. `leases` scores each instance by when its lease ends, or by zero once it has been released.
-- `newcomers` scores an instance by the write with which it joined, until another instance has seen that write.
--
-- Guarantee: only Redis's clock decides who is alive.

local db = require('lua.db')
local meta = require('lua.meta')

local leases = {}

function leases.isLive(instance) return tonumber(db.call('ZSCORE', 'leases', instance) or 0) > db.now end

function leases.isNewcomer(instance) return db.call('ZSCORE', 'newcomers', instance) ~= false end

-- The serial of the write with which a newcomer joined. Zero for any other instance.
function leases.joinedAt(instance) return tonumber(db.call('ZSCORE', 'newcomers', instance) or 0) end

function leases.live() return db.call('ZRANGE', 'leases', '(' .. db.digits[db.now], '+inf', 'BYSCORE') end

-- What each live instance says of itself, as JSON.
function leases.liveInstances() return db.fetch('instances', leases.live()) end

-- Whether Redis has been away, or has changed, since any lease was last renewed. If so, an expired lease does not prove
-- that its instance is dead.
function leases.wereInterrupted(lease)
  local silence = math.abs(db.now - meta.seenAt)
  return silence > lease / 2 or meta.gracedEpoch ~= meta.epoch
end

return leases
