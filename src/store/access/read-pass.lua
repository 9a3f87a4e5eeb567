-- Reads a pass.
--
-- Guarantee: only one caller can spend it.
-- Input: its `key`, and whether to `spend` it, which ends it.
-- Output: the holder that it stands in for, or nothing.

local input = ...

local db = require('lua.db')

return db.call(input.spend and 'GETDEL' or 'GET', 'pass:' .. input.key)
