-- Adds a named token. `tokens` maps the hash of a secret to its JSON, and `token-names` maps a name to that hash.
--
-- Guarantee: no two tokens have the same name.
-- Input: its `name`, the `hash` of its secret, its `json`, and the audit `entry`.
-- Output: 1, or 0 if the name is taken.

local input = ...

local audit = require('lua.audit')
local db = require('lua.db')

if db.call('HSETNX', 'token-names', input.name, input.hash) == 0 then return 0 end
audit.add(input.entry)
return db.call('HSET', 'tokens', input.hash, input.json)
