-- Takes a turn at delivering the outboxes that are due.
--
-- Guarantee: only one instance holds an outbox at a time. An outbox that only other instances can deliver is not taken.
-- Input: the caller's `own` channels, a `holder` token for this turn, and the `limit` on outboxes. `withoutGathering`
--   also takes the outboxes that are only waiting to gather more notices.
-- Output: for each outbox, its id, its destination, since when it has waited, how many it left out, and its notices.

local input = ...

local channels = require('alerts.channels')
local db = require('lua.db')
local outboxes = require('alerts.outboxes')

-- How long an instance has to deliver an outbox before another instance may take it.
local TURN = 60 * 1000

local forOthers, taken = {}, {}
for _, channel in ipairs(channels.known()) do
  forOthers[channel] = true
end
for _, channel in ipairs(input.own) do
  forOthers[channel] = nil
end

local through = db.now + (input.withoutGathering and outboxes.QUIET or 0)
for _, id in ipairs(db.call('ZRANGE', 'outboxes', '-inf', db.digits[through], 'BYSCORE', 'LIMIT', 0, 1000)) do
  local needs, destination, since, omitted, holder =
    unpack(db.fetch('outbox:' .. id, { 'needs', 'destination', 'since', 'omitted', 'holder' }))
  -- An outbox whose delivery has failed, or that another instance holds, is never taken early.
  local isEarly = holder and tonumber(db.call('ZSCORE', 'outboxes', id)) > db.now
  if #taken < input.limit and not forOthers[needs] and not isEarly then
    db.call('HSET', 'outbox:' .. id, 'holder', input.holder)
    outboxes.deliverAt(id, db.now + TURN)
    table.insert(taken, { id, destination, since, omitted, db.call('LRANGE', 'owed:' .. id, 0, -1) })
  end
end
return taken
