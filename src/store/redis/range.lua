-- Reads ranges from several indexes.
--
-- Guarantee: it only reads. The caller merges the lists, because Lua compares text by locale.
-- Input: the `ranges`, each with its keys and its bounds as ZRANGE BYLEX takes them; the `limit`; and whether to
--   `reverse`.
-- Output: the members from each index.

local input = ...

local db = require('lua.db')

local found = {}
for _, range in ipairs(input.ranges) do
  for _, key in ipairs(range.keys) do
    found[#found + 1] = input.reverse
        and db.call('ZRANGE', key, range.max, range.min, 'BYLEX', 'REV', 'LIMIT', 0, input.limit)
      or db.call('ZRANGE', key, range.min, range.max, 'BYLEX', 'LIMIT', 0, input.limit)
  end
end
return found
