import { HOUR } from '../../model/duration.ts';

/** What scripts know of a schedule. The line is described in `format/schedule.ts`. */
export const STATES = /* lua */ `
local states = {}

local function parseState(line)
  if not line then return false end
  local version, cursor, wall, highest, open, streak, health, succeededAt =
    line:match('^(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%l+) (%d+)$')
  if not version then return false end
  return { version = version + 0, cursor = cursor + 0, wall = wall + 0, highest = highest + 0, open = open + 0,
    streak = streak + 0, health = health, succeededAt = succeededAt + 0, listedAs = health, changed = false }
end

local function loadStates(names)
  for i, line in ipairs(fetch('states', names)) do states[names[i]] = parseState(line) end
end

local function stateOf(name)
  if states[name] == nil then loadStates({ name }) end
  return states[name]
end

-- A schedule's own rules, where it has any or is deleted: age, count, after, deletedAt.
local function policyOf(name)
  local age, count, after, deletedAt = (call('HGET', 'policies', name) or '   '):match('^(%d*) (%d*) (%d*) (%d*)$')
  return { age = tonumber(age or ''), count = tonumber(count or ''), after = tonumber(after or ''),
    deletedAt = tonumber(deletedAt or '') }
end

-- Returns the event that the change of health calls for, if any.
local function judge(name, state, bearing, count)
  if bearing == 'none' or state.health == 'deleted' then return end
  local was = state.health
  state.changed = true
  if bearing == 'good' then
    state.streak, state.health = 0, 'healthy'
    return was == 'unhealthy' and 'recovered'
  end
  state.streak = state.streak + count
  if was == 'unhealthy' then return end
  local soonAgain = state.cursor > 0 and state.cursor - now <= ${HOUR}
  local tolerated = policyOf(name).after or (bearing == 'mild' and soonAgain and 3) or 1
  state.health = state.streak < tolerated and 'degraded' or 'unhealthy'
  return state.health == 'unhealthy' and 'unhealthy'
end

-- A schedule waits in one of its pool's two sets: due, or planned once it is in a batch.
local function requeue(members, pool, dueAt)
  writeMembers('planned:' .. pool, members)
  writeMembers('due:' .. pool, members, dueAt and text[dueAt])
end

local function saveStates()
  for name, state in pairs(states) do
    if state and state.changed then
      state.line = state.line or text[state.version] .. ' ' .. text[state.cursor] .. ' ' .. text[state.wall] .. ' '
        .. text[state.highest] .. ' ' .. text[state.open] .. ' ' .. text[state.streak] .. ' ' .. state.health .. ' '
        .. text[state.succeededAt]
      write('HSET', 'states', name, state.line)
      if state.health ~= state.listedAs then
        if state.listedAs then write('ZREM', 'catalog', 'health:' .. state.listedAs .. '\\t' .. name) end
        if state.health ~= 'deleted' then write('ZADD', 'catalog', '0', 'health:' .. state.health .. '\\t' .. name) end
      end
    end
  end
end
`;
