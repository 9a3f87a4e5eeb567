-- Reads catch-ups.
--
-- Guarantee: it only reads.
-- Input: one `id`; or else the position `from` which to list, and the `limit`.
-- Output: the fields of each catch-up, newest first. One that has expired has none.

local input = ...

local db = require('lua.db')

local found = input.id and { input.id }
  or db.call('ZRANGE', 'catch-ups', input.from, input.from + input.limit - 1, 'REV')
for i, id in ipairs(found) do
  found[i] = db.call('HGETALL', 'catch-up:' .. id)
end
return found
