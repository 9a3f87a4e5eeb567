/**
 * Writes are gathered and sent by `flush`, a few long commands for a whole batch. Redis does not undo a
 * script that fails, so this also means that an error while deciding writes nothing.
 */
export const WRITES = /* lua */ `
local writes = { ZREM = {}, HDEL = {}, HSET = {}, ZADD = {} }

local function write(command, key, first, second)
  local args = writes[command][key]
  if args then
    local size = #args
    args[size + 1], args[size + 2] = first, second
  else
    writes[command][key] = { first, second }
  end
end

local function flush()
  for _, command in ipairs({ 'ZREM', 'HDEL', 'HSET', 'ZADD' }) do
    for key, args in pairs(writes[command]) do
      for first = 1, #args, MOST_ARGUMENTS do
        redis.call(command, PREFIX .. key, unpack(args, first, math.min(first + MOST_ARGUMENTS - 1, #args)))
      end
    end
  end
end
`;
