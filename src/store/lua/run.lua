-- The entry point of every script.
--
-- Guarantee: once a process has opened a store, its scripts refuse any other store, and any other format.
-- Input: the script, as a function of its input. ARGV[2] is that input, as JSON.
-- Output: Redis's time, the script's output, the mark that witness.ts describes, and the script's new audit lines.

local audit = require('lua.audit')
local db = require('lua.db')
local format = require('format')
local meta = require('lua.meta')

return function(script)
  if db.caller.store then
    if meta.store ~= db.caller.store then return redis.error_reply('EMPTIED store') end
    if meta.format ~= format.VERSION then return redis.error_reply('FORMAT ' .. meta.format) end
  end
  -- Users' text arrives as JSON inside a JSON string, and stays so: cjson throws on a lone surrogate.
  local output = script(cjson.decode(ARGV[2])) or false
  return { db.now, output, meta.epoch, meta.serial, meta.writtenAt, audit.added }
end
