-- Lists the outboxes whose next delivery is furthest off. Failing outboxes are among them, because they back off.
--
-- Guarantee: it only reads.
-- Input: the `limit` on outboxes.
-- Output: the known channels, and for each outbox its label, since when it has waited, its error and its count.

local input = ...

local channels = require('alerts.channels')
local db = require('lua.db')

local found = {}
for i, id in ipairs(db.call('ZRANGE', 'outboxes', 0, input.limit - 1, 'REV')) do
  local label, since, error, omitted = unpack(db.fetch('outbox:' .. id, { 'label', 'since', 'error', 'omitted' }))
  found[i] = { label, since, error, db.call('LLEN', 'owed:' .. id) + (omitted or 0) }
end
return { channels.known(), found }
