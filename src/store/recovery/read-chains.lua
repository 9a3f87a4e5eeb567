-- Reads which catch-up each of some schedules is in.
--
-- Guarantee: it only reads.
-- Input: the schedules' `names`.
-- Output: the line of each one's chain, or nothing.

local input = ...

local db = require('lua.db')

return db.fetch('chains', input.names)
