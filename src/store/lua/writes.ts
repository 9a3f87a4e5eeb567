/**
 * Writes are gathered and sent by `flush`, a few long commands for a whole batch. Redis does not undo a
 * script that fails, so this also means that an error while deciding writes nothing.
 */
export const WRITES = /* lua */ `
local writes = { ZREM = {}, HDEL = {}, HSET = {}, ZADD = {} }
-- For keys that few writes share, such as each schedule's history: a flat list of keys and members.
local scattered = { ZREM = {}, ZADD = {} }

local function argumentsOf(command, key)
  local args = writes[command][key]
  if not args then
    args = {}
    writes[command][key] = args
  end
  return args, #args
end

local function write(command, key, first, second)
  local args, size = argumentsOf(command, key)
  args[size + 1], args[size + 2] = first, second
end

-- With a score it adds them all, and without one it removes them.
local function writeMembers(key, members, score)
  local args, size = argumentsOf(score and 'ZADD' or 'ZREM', key)
  for i = 1, #members do
    if score then args[size + 2 * i - 1], args[size + 2 * i] = score, members[i] else args[size + i] = members[i] end
  end
end

local function flush()
  local send = redis.call
  for _, command in ipairs({ 'ZREM', 'HDEL', 'HSET', 'ZADD' }) do
    for key, args in pairs(writes[command]) do
      for first = 1, #args, MOST_ARGUMENTS do
        send(command, PREFIX .. key, unpack(args, first, math.min(first + MOST_ARGUMENTS - 1, #args)))
      end
    end
  end
  for i = 1, #scattered.ZREM, 2 do send('ZREM', scattered.ZREM[i], scattered.ZREM[i + 1]) end
  for i = 1, #scattered.ZADD, 2 do send('ZADD', scattered.ZADD[i], '0', scattered.ZADD[i + 1]) end
end
`;
