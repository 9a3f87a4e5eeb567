-- Reads named tokens.
--
-- Guarantee: it only reads.
-- Input: the `hash` of one token's secret, or nothing for all tokens.
-- Output: the JSON of each, and when each was last used.

local input = ...

local db = require('lua.db')

local hashes = input.hash and { input.hash } or db.call('HKEYS', 'tokens')
return { db.fetch('tokens', hashes), db.fetch('token-uses', hashes) }
