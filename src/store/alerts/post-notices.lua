-- Puts notices in outboxes, in place of the oldest events.
--
-- Guarantee: if another instance has already replaced these events, nothing happens. A full outbox counts the notices
--   that it leaves out. Notices of output and of further failures may fill only half of an outbox, to leave room for
--   more important notices.
-- Input: the `postings`, and the `events` that they replace, if any: the number of the first, and their count.
-- Output: none.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')
local outboxes = require('alerts.outboxes')

local MOST = { notices = 10000, bytes = 8 * 1024 * 1024 }

local events = input.events
if events and meta.eventsTaken ~= events.first then return end

for _, posting in ipairs(input.postings) do
  local owed, outbox = 'owed:' .. posting.id, 'outbox:' .. posting.id
  local count, bytes, fitting = db.call('LLEN', owed), math.max(db.call('HGET', outbox, 'bytes') or 0, 0), {}
  local isUrgent = false
  for _, notice in ipairs(posting.notices) do
    local type = notice:match('^{"id":"[^"]*","type":"([^"]*)"')
    local share = (type == 'output' or type == 'unresolved') and 0.5 or 1
    isUrgent = isUrgent or type ~= 'unresolved'
    if count + #fitting < MOST.notices * share and bytes + #notice <= MOST.bytes * share then
      table.insert(fitting, notice)
      bytes = bytes + #notice
    end
  end
  db.callWithList('RPUSH', owed, fitting)
  db.call('HSET', outbox, 'bytes', db.digits[bytes])
  db.call('HINCRBY', outbox, 'omitted', #posting.notices - #fitting + (posting.omitted or 0))
  db.call('HSET', outbox, 'destination', posting.destination, 'label', posting.label, 'needs', posting.needs)
  if isUrgent then db.call('HSET', outbox, 'urgent', 1) end
  db.call('HSETNX', outbox, 'since', db.digits[db.now])
  if db.call('HEXISTS', outbox, 'holder') == 0 then
    outboxes.deliverWhenQuiet(posting.id, db.call('HGET', outbox, 'since'))
  end
end

if not events then return end
meta.eventsTaken = events.first + events.count
db.call('LTRIM', 'events', events.count, -1)
