-- Gathers writes, so that a whole batch costs a few long commands.
--
-- Guarantee: Redis does not undo a script that fails half-way, so writes are sent in an order that loses nothing. First
--   go the writes that are safe to repeat: additions to queues, and changes to indexes. Then go the values themselves.
--   Removals from queues go last. A failure can leave an extra entry in an index, so readers check each entry against
--   its record. A script must not both add and remove the same member.

local db = require('lua.db')
local values = require('lua.values')

local writes = {}

local function stage(command)
  return { command = command, lists = values.memo(function() return {} end), singles = {} }
end

local additions, unlistings, fields = stage('ZADD'), stage('ZREM'), stage('HSET')
local removals, deletions = stage('ZREM'), stage('HDEL')

local function append(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end

function writes.hset(key, field, text) append(fields.lists[key], field, text) end
function writes.hdel(key, field) append(deletions.lists[key], field) end
function writes.zadd(key, score, member) append(additions.lists[key], score, member) end
function writes.zrem(key, member) append(removals.lists[key], member) end

-- For indexes, whose scores are all zero.
function writes.list(key, member) append(additions.lists[key], '0', member) end
function writes.unlist(key, member) append(unlistings.lists[key], member) end

-- For an index that belongs to one schedule. This saves a table for each key, since most are written only once.
function writes.listOnce(key, member) append(additions.singles, key, member) end
function writes.unlistOnce(key, member) append(unlistings.singles, key, member) end

local afterValues = {}

-- Defers a write that depends on the values, so that it happens only after they are written.
function writes.later(write) table.insert(afterValues, write) end

local function send(pending)
  local command, singles, call, prefix = pending.command, pending.singles, redis.call, db.PREFIX
  for key, list in pairs(pending.lists) do
    db.callWithList(command, key, list)
    pending.lists[key] = nil
  end
  for i = 1, #singles, 2 do
    if command == 'ZADD' then
      call(command, prefix .. singles[i], '0', singles[i + 1])
    else
      call(command, prefix .. singles[i], singles[i + 1])
    end
  end
  pending.singles = {}
end

-- Sends all but the removals.
function writes.sendValues()
  send(additions)
  send(unlistings)
  send(fields)
end

function writes.send()
  writes.sendValues()
  while #afterValues > 0 do
    table.remove(afterValues, 1)()
  end
  send(removals)
  send(deletions)
end

return writes
