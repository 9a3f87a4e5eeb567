-- Lists the manual runs that stood in for some occurrences, or may have.
--
-- Guarantee: it only reads.
-- Input: the ids of the `originals`.
-- Output: for each, the ids of its runs, each followed by a space, or nothing.

local input = ...

local db = require('lua.db')
local ids = require('lua.ids')

local found = {}
for i, original in ipairs(input.originals) do
  found[i] = db.call('HGET', 'reruns:' .. ids.split(original), original)
end
return found
