-- The manual runs that stood in for an occurrence, or may have. `reruns:NAME` maps the occurrence's id to the ids of
-- those runs, each followed by a space.
--
-- Guarantee: a run is listed once.

local db = require('lua.db')

local reruns = {}

function reruns.add(name, original, id)
  local listed = db.call('HGET', 'reruns:' .. name, original) or ''
  if not listed:find(id .. ' ', 1, true) then db.call('HSET', 'reruns:' .. name, original, listed .. id .. ' ') end
end

return reruns
