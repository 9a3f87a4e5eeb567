-- Walks a portion of the chains, and mends what a script that was applied only in part has left behind.
--
-- Guarantee: every catch-up ends, and frees its schedules. A chain in doubt is dropped, so no run is made here.
-- Input: the `limit` on chains. `chain-walk` has the walk's position, and `chainless` has the catch-ups of which this
--   walk has yet to meet a chain.
-- Output: the ids of the catch-ups that needed mending.

local input = ...

local db = require('lua.db')

if db.call('EXISTS', 'chains') + db.call('EXISTS', 'catching-up') == 0 then return {} end

local reset = require('lua.reset')
local chains = require('lua.chains')
local meta = require('lua.meta')
local records = require('lua.records')

if reset.isRollCallOpen() then return {} end

local function isUnderWay(catchUp) return db.call('SISMEMBER', 'catching-up', catchUp) == 1 end

local function isLinedUp(name, chain)
  local ready = chains.key('ready', chain.catchUp, chain.pool)
  return chain.run == '' and isUnderWay(chain.catchUp) and db.call('ZSCORE', ready, name)
end

local function mend(name, chain)
  if chain.run ~= '' and records.get(chain.run) then return chains.noteEnding(name, chain.run) end
  chains.drop(name, chain)
end

local epoch, from = unpack(db.fetch('chain-walk', { 'epoch', 'cursor' }))
-- A cursor means nothing to another Redis process.
if epoch ~= meta.epoch or from == '0' then
  from = '0'
  db.callWithList('SADD', 'chainless', db.call('SMEMBERS', 'catching-up'))
end

local mended = {}
local cursor, found = unpack(db.call('HSCAN', 'chains', from, 'COUNT', input.limit))
for i = 1, #found, 2 do
  local name, chain = found[i], chains.get(found[i])
  if chain then db.call('SREM', 'chainless', chain.catchUp) end
  if chain and not chains.runOf(chain) and not isLinedUp(name, chain) then
    table.insert(mended, chain.catchUp)
    mend(name, chain)
  end
end
db.call('HSET', 'chain-walk', 'epoch', meta.epoch, 'cursor', cursor)
if cursor ~= '0' then return mended end

for _, catchUp in ipairs(db.call('SMEMBERS', 'chainless')) do
  if isUnderWay(catchUp) then
    table.insert(mended, catchUp)
    chains.count(catchUp, 'dropped', math.max(tonumber(db.call('HGET', 'catch-up:' .. catchUp, 'unfinished') or 0), 0))
  end
end
db.call('DEL', 'chainless')
return mended
