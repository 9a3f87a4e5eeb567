-- What scripts know of a schedule: its state and its policy. Their fields are listed in format/lines.ts.
--
-- Guarantee: `save` keeps the catalog's listing by health in step with the states.

local db = require('lua.db')
local format = require('format')
local lines = require('lua.lines')
local values = require('lua.values')
local writes = require('lua.writes')

local states = {}

-- By name: what Redis has, and what this script has put in its place.
local stored, changed = {}, {}

local parsed = values.memo(function(line) return line and lines.parse(format.STATE, line) end)
local printed = values.memo(function(state) return lines.print(format.STATE, state) end)

-- Reads many states in one command, so that `get` need not read them one by one.
function states.load(names)
  for i, line in ipairs(db.fetch('states', names)) do
    stored[names[i]] = parsed[line]
  end
end

-- False if there is no such state, or if it cannot be read.
function states.get(name)
  local state = changed[name] or stored[name]
  if state ~= nil then return state end
  states.load({ name })
  return stored[name]
end

-- A state with these fields. The others are zero.
function states.new(fields) return values.with(parsed[format.STATE.blank], fields) end

function states.set(name, state) changed[name] = state end

function states.update(name, changes) changed[name] = values.with(states.get(name), changes) end

-- Zero in a field means that the schedule has no rule of its own.
function states.policyOf(name)
  return lines.parse(format.POLICY, db.call('HGET', 'policies', name) or '')
    or lines.parse(format.POLICY, format.POLICY.blank)
end

function states.isChanged(name) return changed[name] ~= nil end

function states.haveChanged() return next(changed) ~= nil end

function states.save()
  for name, state in pairs(changed) do
    writes.hset('states', name, printed[state])
    local was, is = stored[name] and stored[name].health, state.health
    if was ~= is then
      if was then writes.unlist('catalog', 'health:' .. was .. '\t' .. name) end
      if is ~= 'deleted' then writes.list('catalog', 'health:' .. is .. '\t' .. name) end
    end
  end
end

return states
