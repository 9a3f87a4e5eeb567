-- A catch-up's runs for one schedule are a chain. `chains` describes each by its schedule's name, and `turns:NAME`
-- lists the runs that are still to be made. `catch-up:ID` counts what became of a catch-up's runs. For each pool,
-- `ready:ID:POOL` scores the chains by when their next run may be made, and `active:ID:POOL` has the runs under way.
--
-- Guarantee: a schedule has at most one chain, and a chain has at most one unfinished run.

local db = require('lua.db')
local due = require('lua.due')
local format = require('format')
local ids = require('lua.ids')
local lines = require('lua.lines')
local records = require('lua.records')
local unresolved = require('lua.unresolved')
local values = require('lua.values')

local KEPT_FOR = 30 * 24 * 60 * 60 * 1000
local MOST_FAILURES_LISTED = 100
-- Roughly how many milliseconds it takes to claim and settle a run.
local OVERHEAD = 50

local chains = {}

function chains.get(name) return lines.parse(format.CHAIN, db.call('HGET', 'chains', name) or '') end

function chains.save(name, chain) db.call('HSET', 'chains', name, lines.print(format.CHAIN, chain)) end

function chains.key(set, catchUp, pool) return set .. ':' .. catchUp .. ':' .. pool end

-- The record of a chain's unfinished run, if it has one.
function chains.runOf(chain)
  local record = chain and chain.run ~= '' and records.get(chain.run)
  return record and records.isOpen(record) and record
end

-- Counts some runs of a catch-up as succeeded, failed, needless or dropped.
function chains.count(catchUp, how, number)
  local key = 'catch-up:' .. catchUp
  db.call('HINCRBY', key, how, number)
  if db.call('HINCRBY', key, 'unfinished', db.digits[0 - number]) > 0 then return end
  db.call('HSET', key, 'finishedAt', db.digits[db.now])
  db.call('PEXPIRE', key, KEPT_FOR)
  db.call('SREM', 'catching-up', catchUp)
end

-- Gives up the runs that are still to be made. The chain lasts until its unfinished run has ended.
function chains.drop(name, chain)
  local isOver = not chains.runOf(chain)
  local vanished = isOver and chain.run ~= '' and 1 or 0
  chains.count(chain.catchUp, 'dropped', db.call('LLEN', 'turns:' .. name) + vanished)
  db.call('UNLINK', 'turns:' .. name)
  db.call('ZREM', chains.key('ready', chain.catchUp, chain.pool), name)
  if not isOver then return end
  db.call('SREM', chains.key('active', chain.catchUp, chain.pool), chain.run)
  db.call('HDEL', 'chains', name)
end

-- Queues a chain for its next run, or ends the chain if no run is left. Chains with older occurrences go first.
-- `length` is how long the run is expected to take.
function chains.lineUp(name, chain, length)
  local turn = lines.parse(format.TURN, db.call('LINDEX', 'turns:' .. name, 0) or '')
  if not turn then return chains.drop(name, chain) end
  local readyAt, nextDueAt = math.min(ids.instantOf(turn.original), db.now), due.get(chain.pool, name)
  -- A scheduled occurrence that would have to wait for this run goes first.
  local isInTheWay = chain.overlap ~= 'allow' and nextDueAt and nextDueAt < db.now + length + OVERHEAD
  if isInTheWay then readyAt = math.max(nextDueAt, db.now) + OVERHEAD end
  db.call('ZADD', chains.key('ready', chain.catchUp, chain.pool), db.digits[readyAt], name)
  chains.save(name, chain)
end

local function noteFailure(catchUp, id)
  local key = 'catch-up:' .. catchUp
  local failed, failures = unpack(db.fetch(key, { 'failed', 'failures' }))
  if tonumber(failed or 0) < MOST_FAILURES_LISTED then
    db.call('HSET', key, 'failures', (failures or '') .. id .. ' ')
  end
end

-- Call this after a manual run's ending has been written.
function chains.noteEnding(name, id)
  local chain, record = chains.get(name), records.get(id)
  if not chain or chain.run ~= id then return end
  db.call('SREM', chains.key('active', chain.catchUp, chain.pool), id)
  chain = values.with(chain, { run = '' })

  local how = record.outcome == 'succeeded' and 'succeeded' or 'failed'
  if record.outcome == 'cancelled' and record.startedAt == 0 then
    how = unresolved.isResolved(name, record.resolves) and 'needless' or 'dropped'
  end
  if how == 'failed' then noteFailure(chain.catchUp, id) end
  chains.count(chain.catchUp, how, 1)
  if how == 'failed' or how == 'dropped' then return chains.drop(name, chain) end
  chains.lineUp(name, chain, record.startedAt > 0 and record.finishedAt - record.startedAt or 0)
end

return chains
