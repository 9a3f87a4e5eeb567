-- Ends a turn at an outbox.
--
-- Guarantee: notices leave only once they have been delivered or given up. After a failure the rest wait longer each
--   time.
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
-- It may have left out more while it was being delivered.
local omitted = db.call('HINCRBY', outbox, 'omitted', db.digits[0 - input.omitted])
if omitted <= 0 and db.call('EXISTS', owed) == 0 then
  db.call('DEL', outbox)
  db.call('ZREM', 'outboxes', input.id)
  return
end
db.call('HDEL', outbox, 'holder', 'error', 'failures')
db.call('HSET', outbox, 'since', db.digits[db.now])
outboxes.deliverWhenQuiet(input.id, db.now)
