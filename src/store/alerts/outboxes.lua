-- Each destination has an outbox. `owed:ID` lists its notices, `outbox:ID` holds its state, and `outboxes` scores it
-- by when it may next be delivered.
--
-- Guarantee: notices that come close together are delivered together, as one digest. A schedule that keeps failing
--   causes digests at growing intervals, and delays no other notice.

local db = require('lua.db')

-- Notices go out when no new notice has come for QUIET, or when the first has waited for LONGEST_GATHERING.
local QUIET, LONGEST_GATHERING = 1000, 10 * 1000
-- The wait after a message that reports only further unresolved occurrences. It doubles with each such message.
local REST = { first = 2000, longest = 15 * 60 * 1000, forgottenAfter = 60 * 60 * 1000 }

local outboxes = { QUIET = QUIET }

function outboxes.deliverAt(id, instant) db.call('ZADD', 'outboxes', db.digits[instant], id) end

local function isUrgent(id) return db.call('HEXISTS', 'outbox:' .. id, 'urgent') == 1 end

-- `since` is when the first of its notices came.
function outboxes.deliverWhenQuiet(id, since)
  local restsUntil = not isUrgent(id) and tonumber(db.call('HGET', 'rest:' .. id, 'until') or 0) or 0
  local quietAt = math.min(db.now + QUIET, since + LONGEST_GATHERING)
  outboxes.deliverAt(id, math.max(quietAt, math.min(restsUntil, db.now + REST.longest)))
end

function outboxes.noteDelivered(id)
  if isUrgent(id) then return end
  local key = 'rest:' .. id
  local length = math.min(2 * tonumber(db.call('HGET', key, 'length') or REST.first / 2), REST.longest)
  db.call('HSET', key, 'length', length, 'until', db.digits[db.now + length])
  db.call('PEXPIRE', key, REST.forgottenAfter)
end

return outboxes
