-- Ends a turn at an outbox.
--
-- Guarantee: notices leave the outbox only once they have been delivered or given up. The remaining notices wait longer
--   after each failure.
-- Input: the outbox's `id`, the turn's `holder`, the `count` of notices and of `omitted` ones that are to leave, and
--   the `error` as JSON if the rest are still owed, with any `retryAfter` that the receiver asked for.
-- Output: none.

local input = ...

local db = require('lua.db')
local outboxes = require('alerts.outboxes')

local LONGEST_BACKOFF, LONGEST_RETRY_AFTER = 5 * 60 * 1000, 60 * 60 * 1000

local owed, outbox = 'owed:' .. input.id, 'outbox:' .. input.id
if db.call('HGET', outbox, 'holder') ~= input.holder then return end

db.call('HINCRBY', outbox, 'bytes', db.digits[0 - #table.concat(db.call('LPOP', owed, input.count) or {})])
if input.error then
  db.call('HSET', outbox, 'error', input.error, 'holder', '')
  local backoff = math.min(1000 * 2 ^ db.call('HINCRBY', outbox, 'failures', 1), LONGEST_BACKOFF)
  return outboxes.deliverAt(input.id, db.now + math.max(backoff, math.min(input.retryAfter or 0, LONGEST_RETRY_AFTER)))
end

outboxes.noteDelivered(input.id)
-- The outbox may have left out more notices during the delivery.
local omitted = db.call('HINCRBY', outbox, 'omitted', db.digits[0 - input.omitted])
if omitted <= 0 and db.call('EXISTS', owed) == 0 then
  db.call('DEL', outbox)
  db.call('ZREM', 'outboxes', input.id)
  return
end
db.call('HDEL', outbox, 'holder', 'error', 'failures')
db.call('HSET', outbox, 'since', db.digits[db.now])
outboxes.deliverWhenQuiet(input.id, db.now)
