-- A schedule's health. This is the only file that changes it.
--
-- Guarantee: one event is raised when a schedule turns unhealthy, and one when it recovers. In between, each new kind
--   of bad ending raises one more.

local db = require('lua.db')
local states = require('lua.states')

-- If a schedule's next occurrence is within SOON, it takes MILD_TOLERATED mild endings in a row to make it unhealthy.
local MILD_TOLERATED, SOON = 3, 60 * 60 * 1000

local health = {}

-- Call this after a schedule is defined or deleted.
function health.noteChange(name, deleted)
  if deleted then
    states.update(name, { health = 'deleted' })
  elseif states.get(name).health == 'deleted' or states.get(name).health == '' then
    states.update(name, { health = 'healthy', streak = 0, told = '' })
  end
end

local function toleratedStreak(name, state, severity)
  local own = states.policyOf(name).alertAfter
  if own > 0 then return own end
  local soonAgain = state.cursor > 0 and state.cursor - db.now <= SOON
  return severity == 'mild' and soonAgain and MILD_TOLERATED or 1
end

-- Call this after `count` occurrences have ended, the last at the instant `at`. Returns the event to raise, if any.
function health.noteEnding(name, ending, at, count)
  local state, severity = states.get(name), ending.severity
  if not state or severity == 'none' then return end
  -- The schedule was deleted during this run. No later occurrence can make up for a failure, so report it now.
  if state.health == 'deleted' then return severity ~= 'good' and 'unhealthy' end
  if severity == 'good' then
    states.update(name, { health = 'healthy', streak = 0, told = '', succeededAt = math.max(state.succeededAt, at) })
    return state.health == 'unhealthy' and 'recovered'
  end

  local streak, cause = state.streak + count, ending.outcome .. '/' .. ending.failure .. ','
  local isNews
  if state.health == 'unhealthy' then
    isNews = severity == 'bad' and not state.told:find(cause, 1, true)
  else
    isNews = streak >= toleratedStreak(name, state, severity)
  end
  local isUnhealthy = isNews or state.health == 'unhealthy'
  states.update(name, {
    streak = streak,
    health = isUnhealthy and 'unhealthy' or 'degraded',
    told = isNews and state.told .. cause or state.told,
  })
  return isNews and 'unhealthy'
end

-- Whether to alert about a new unresolved occurrence whose ending raised no health event.
function health.tellsUnresolved(name)
  local state = states.get(name)
  if not state then return false end
  if state.recovery == 'next' then return state.health == 'unhealthy' and state.unresolved + state.alerted == 0 end
  return state.health == 'unhealthy' or states.policyOf(name).alertAfter == 0
end

return health
