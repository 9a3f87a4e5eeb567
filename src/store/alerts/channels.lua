-- The channels that instances are configured with, and that apply to all schedules.
--
-- Guarantee: a channel stays known while its instances restart. It is dropped when no instance has had it for a day.

local db = require('lua.db')

local KNOWN_FOR = 24 * 60 * 60 * 1000
local REFRESH_AFTER = 60 * 1000

local channels = {}

function channels.known() return db.call('ZRANGE', 'channels', db.digits[db.now - KNOWN_FOR], '+inf', 'BYSCORE') end

function channels.announce(channel)
  if tonumber(db.call('ZSCORE', 'channels', channel) or 0) < db.now - REFRESH_AFTER then
    db.call('ZADD', 'channels', db.digits[db.now], channel)
  end
end

return channels
