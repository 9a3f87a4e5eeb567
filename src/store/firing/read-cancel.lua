-- Reads who has asked an instance to stop an occurrence.
--
-- Guarantee: it only reads.
-- Input: the `instance`, and the occurrence's `id`.
-- Output: who asked, as JSON, or nothing.

local input = ...

local db = require('lua.db')

return db.call('HGET', 'cancels:' .. input.instance, input.id)
