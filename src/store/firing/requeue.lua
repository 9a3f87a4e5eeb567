-- Puts members that have dropped out of their pool back in its due set.
--
-- Guarantee: a member that has changed, or that turns out to be queued correctly, is left alone. Each repair is counted
--   for the status. A repair raises an event only if there was no other in the last hour.
-- Input: the `members`, each with its pool, when it is due, and the version and cursor that this was worked out from.
-- Output: the members that were put back.

local input = ...

local db = require('lua.db')
local due = require('lua.due')
local events = require('lua.events')
local gates = require('lua.gates')
local meta = require('lua.meta')
local records = require('lua.records')
local states = require('lua.states')
local writes = require('lua.writes')

local HOUR = 60 * 60 * 1000

local function isUnchanged(each)
  if not each.cursor then return records.get(each.member) and records.get(each.member).outcome == 'pending' end
  local state = states.get(each.member)
  return state and state.version == each.version and state.cursor == each.cursor
end

local function isQueued(each)
  local keys = due.keys[each.pool]
  local score = db.call('ZSCORE', keys.due, each.member) or db.call('ZSCORE', keys.planned, each.member)
  local isInTime = score and (not each.cursor or tonumber(score) <= each.dueAt or gates.waitOf(each.member))
  return isInTime and db.call('SISMEMBER', 'pools', each.pool) == 1
end

local requeued = {}
for _, each in ipairs(input.members) do
  if isUnchanged(each) and not isQueued(each) then
    db.call('SADD', 'pools', each.pool)
    gates.leave(each.member)
    due.set(each.pool, each.member, each.dueAt)
    table.insert(requeued, each.member)
  end
end
if #requeued == 0 then return requeued end

writes.send()
if db.now - meta.requeuedAt > HOUR then
  events.raise('requeued', '')
  meta.requeued = 0
end
meta.requeuedAt, meta.requeued = db.now, meta.requeued + #requeued
return requeued
