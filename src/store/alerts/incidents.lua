-- Reads or replaces what is known of a destination's open incidents.
--
-- Guarantee: only the holder of the destination's outbox calls this, so there is one writer at a time.
-- Input: the outbox's `id`, and the `incidents` as JSON if they are to be replaced.
-- Output: the incidents as JSON, or nothing.

local input = ...

local db = require('lua.db')

if not input.incidents then return db.call('HGET', 'incidents', input.id) end
if input.incidents == '{}' then
  db.call('HDEL', 'incidents', input.id)
else
  db.call('HSET', 'incidents', input.id, input.incidents)
end
