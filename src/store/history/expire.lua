-- Removes schedules that have no occurrence left, together with the rest of their history.
--
-- Guarantee: a schedule stays if it has changed or run since the caller read it, or if another names it in `after`.
-- Input: the `schedules`, each with its version and its terms in the catalog, or with when to look again (`laterAt`,
--   which is zero for never).
-- Output: none.

local input = ...

local db = require('lua.db')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local retention = require('history.retention')
local states = require('lua.states')
local writes = require('lua.writes')

local DAY = 24 * 60 * 60 * 1000

local function expire(name, terms)
  if db.call('ZLEXCOUNT', 'catalog', '[after:' .. name .. '\t', '(after:' .. name .. '\n') > 0 then
    return writes.zadd('trim', db.digits[db.now + DAY], name)
  end
  local members = db.call('ZRANGE', 'history:' .. name, 0, -1)
  if #members > 0 and ids.instantIn(members[#members]) + retention.of(name).finalAge >= db.now then return end
  for _, member in ipairs(members) do
    retention.discard(name, member)
  end
  for _, term in ipairs(terms) do
    writes.unlist('catalog', term .. '\t' .. name)
  end
  retention.remove(name)
  writes.zrem('trim', name)
end

local names = {}
for i, each in ipairs(input.schedules) do
  names[i] = each.name
end
states.load(names)

for _, each in ipairs(input.schedules) do
  local name, state = each.name, states.get(each.name)
  if state and state.version == each.version and state.cursor + state.open + state.unresolved == 0 then
    if not each.laterAt then
      expire(name, each.terms)
    elseif each.laterAt > 0 then
      writes.zadd('trim', db.digits[each.laterAt], name)
    else
      writes.zrem('trim', name)
    end
  end
end
ledger.commit()
