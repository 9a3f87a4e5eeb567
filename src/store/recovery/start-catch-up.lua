-- Adds a portion of a catch-up's runs to it, and starts it if this is the first.
--
-- Guarantee: a schedule's runs are refused if the schedule is in another catch-up. They are also refused if the
--   schedule has had a change or a manual run, or Redis a reset, since the caller judged them.
-- Input: the catch-up's `id`, what it is `about`, its audit `entry`, the `resetThrough` that the caller saw, and the
--   `chains`.
-- Output: for each chain, 1 if it was added or 0. During a roll call, "later".

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local db = require('lua.db')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local meta = require('lua.meta')
local records = require('lua.records')
local states = require('lua.states')
local unresolved = require('lua.unresolved')

if reset.isRollCallOpen() then return 'later' end

local key = 'catch-up:' .. input.id

local function start()
  audit.add(input.entry)
  db.call('HSET', key, 'about', input.about, 'by', input.entry.by, 'resetThrough', db.digits[input.resetThrough])
  db.call('ZADD', 'catch-ups', db.digits[db.now], input.id)
  for _, old in ipairs(db.call('ZRANGE', 'catch-ups', 0, 9)) do
    if db.call('EXISTS', 'catch-up:' .. old) == 0 then db.call('ZREM', 'catch-ups', old) end
  end
end

-- A stretch that was too long to count has now been counted, so its occurrences can be resolved one by one.
local function setCount(counted)
  local record = records.get(counted.id)
  if not record or record.at ~= counted.through or record.unresolved == 0 then return end
  records.update(counted.id, { count = counted.count })
  unresolved.open(counted.id)
end

-- How long the schedule's latest success took, if that is among its last five records.
local function usualLength(name)
  for _, member in ipairs(db.call('ZRANGE', 'history:' .. name, 0, 4, 'REV')) do
    local record = records.get(ids.idIn(member, name))
    if record and record.outcome == 'succeeded' then return record.finishedAt - record.startedAt end
  end
  return 0
end

local function add(each)
  local name, state, chain = each.name, states.get(each.name), chains.get(each.name)
  local isFree = not chain and state and state.runs == each.chain.runs and state.version == each.version
  if not (chain and chain.catchUp == input.id or isFree) then return 0 end
  if meta.resetThrough ~= input.resetThrough or db.call('HEXISTS', key, 'stoppedBy') == 1 then return 0 end

  if not chain then db.call('DEL', 'turns:' .. name) end
  db.callWithList('RPUSH', 'turns:' .. name, each.turns)
  if not chain then chains.lineUp(name, each.chain, usualLength(name)) end
  if db.call('EXISTS', key) == 0 then start() end
  db.call('HINCRBY', key, 'total', #each.turns)
  db.call('HINCRBY', key, 'unfinished', #each.turns)
  db.call('HDEL', key, 'finishedAt')
  db.call('PERSIST', key)
  db.call('SADD', 'catching-up', input.id)
  -- The walk in check-chains.lua may already have passed this name.
  db.call('SREM', 'chainless', input.id)
  for _, counted in ipairs(each.counts) do
    setCount(counted)
  end
  return 1
end

local added = {}
for i, each in ipairs(input.chains) do
  added[i] = add(each)
end
reset.countWrite()
ledger.commit()
return added
