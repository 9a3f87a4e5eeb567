-- Notes that a named token was used now. `token-uses` maps the hash of a secret to that time.
--
-- Guarantee: a revoked token gets no entry.
-- Input: the `hash` of its secret.
-- Output: none.

local input = ...

local db = require('lua.db')

if db.call('HEXISTS', 'tokens', input.hash) == 1 then db.call('HSET', 'token-uses', input.hash, db.digits[db.now]) end
