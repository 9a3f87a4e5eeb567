-- Reads an occurrence's callback, which has the hash of the token that a report must present.
--
-- Guarantee: it only reads. The caller compares the hashes, since Lua cannot do that in constant time.
-- Input: the occurrence's `id`.
-- Output: the line of its callback, or nothing.

local input = ...

local db = require('lua.db')

return db.call('HGET', 'callbacks', input.id)
