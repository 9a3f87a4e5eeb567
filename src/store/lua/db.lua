-- Redis, under this store's prefix.
--
-- Guarantee: the clock is read once, so a whole script happens at one instant.
-- Input: KEYS[1] is the key `meta` with its prefix. ARGV[1] describes the calling process, as JSON.

local values = require('lua.values')

local seconds, microseconds = unpack(redis.call('TIME'))

local db = {
  PREFIX = KEYS[1]:match('^(.*)meta$'),
  caller = cjson.decode(ARGV[1]),
  now = seconds * 1000 + math.floor(microseconds / 1000),
  -- No other script runs at the same microsecond.
  uniqueId = seconds .. '.' .. microseconds,
  -- A whole number as text. Lua's own conversion would round an instant to 14 digits.
  digits = values.memo(function(number) return string.format('%.0f', number) end),
}

function db.call(command, key, ...) return redis.call(command, db.PREFIX .. key, ...) end

-- Lua can pass at most 8,000 arguments. This is even, so that pairs stay together.
local MOST_ARGUMENTS = 4000

-- Sends a command with any number of arguments, in parts. An `option` goes before each part. If the replies are lists,
-- they are joined into one list.
function db.callWithList(command, key, list, option)
  local replies = {}
  for first = 1, #list, MOST_ARGUMENTS do
    local last = math.min(first + MOST_ARGUMENTS - 1, #list)
    local reply = option and db.call(command, key, option, unpack(list, first, last))
      or db.call(command, key, unpack(list, first, last))
    if #list <= MOST_ARGUMENTS then return reply end
    for i = 1, type(reply) == 'table' and #reply or 0 do
      replies[first + i - 1] = reply[i]
    end
  end
  return replies
end

-- The values of some fields of a hash, with false for each one that is absent.
function db.fetch(key, fields) return db.callWithList('HMGET', key, fields) end

return db
