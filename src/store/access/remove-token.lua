-- Revokes a named token.
--
-- Guarantee: its secret stops working before its name is free.
-- Input: its `name`, and the audit `entry`.
-- Output: 1, or 0 if there is no such token.

local input = ...

local audit = require('lua.audit')
local db = require('lua.db')

local hash = db.call('HGET', 'token-names', input.name)
if not hash then return 0 end
audit.add(input.entry)
db.call('HDEL', 'tokens', hash)
db.call('HDEL', 'token-uses', hash)
return db.call('HDEL', 'token-names', input.name)
