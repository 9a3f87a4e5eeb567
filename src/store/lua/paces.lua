-- The pace of a target that has refused work because of overload. A pace acts as a limit whose name starts with "~".
-- Its speed is how many actions may run at once. Below a speed of 1, starts are spaced out.
--
-- Guarantee: refusals slow a target at most once for each round of starts. Only work that fills the pace speeds it up
--   again, so the next burst begins at the pace that worked.

local db = require('lua.db')
local format = require('format')
local lines = require('lua.lines')
local values = require('lua.values')

local SPEED = { first = 4, least = 0.005, unlimited = 512 }
-- A stored speed is in millionths. SPACING is the milliseconds between starts at a speed of 0.5.
local UNIT, SPACING = 1000000, 5
-- After a refusal at a pace that has worked, the speed grows only slowly for this many successes.
local CAUTIOUS_FOR = 200
-- The first pause gives running actions time to end. A receiver may ask for a longer pause.
local PAUSE = { first = 250, most = 30 * 1000 }
local KEPT_FOR, MOST_PACES = 35 * 24 * 60 * 60 * 1000, 1000

local paces = {}

local known = values.memo(function(name) return lines.parse(format.PACE, db.call('HGET', 'paces', name) or '') end)

local function save(name, pace)
  known[name] = pace
  db.call('HSET', 'paces', name, lines.print(format.PACE, pace))
end

local function remove(name)
  known[name] = false
  db.call('HDEL', 'paces', name)
end

function paces.isPace(name) return name:find('^~') ~= nil end

-- How many may run at once, and the time before which none may start.
function paces.allowance(name)
  local pace = known[name]
  if not pace then return math.huge, 0 end
  -- A pause that is too long was read from a clock that has since gone back.
  return math.max(math.floor(pace.speed / UNIT), 1), pace.startAt <= db.now + PAUSE.most and pace.startAt or 0
end

function paces.noteStart(name)
  local pace = known[name]
  if not pace or pace.speed >= UNIT then return end
  save(name, values.with(pace, { startAt = db.now + math.floor(SPACING * (UNIT / pace.speed - 1)) }))
end

function paces.noteRefusal(name, claimedAt, retryAfter)
  local pace, pauseUntil = known[name], db.now + math.min(retryAfter, PAUSE.most)
  if not pace then
    if db.call('HLEN', 'paces') >= MOST_PACES then remove(db.call('HRANDFIELD', 'paces')) end
    local startAt = math.max(pauseUntil, db.now + PAUSE.first)
    return save(name, { speed = SPEED.first * UNIT, startAt = startAt, slowedAt = db.now, worked = 0, cautious = 0 })
  end
  local changes = { startAt = math.max(select(2, paces.allowance(name)), pauseUntil) }
  if claimedAt > pace.slowedAt or pace.slowedAt > db.now then
    changes.speed = math.max(math.floor(pace.speed * (pace.speed > UNIT and 0.7 or 0.5)), SPEED.least * UNIT)
    -- Until something has worked at this pace, a refusal says nothing of what the target can take.
    changes.slowedAt, changes.cautious = db.now, pace.worked * CAUTIOUS_FOR
  end
  save(name, values.with(pace, changes))
end

-- `isFilled` says whether other occurrences were waiting for this pace.
function paces.noteAcceptance(name, claimedAt, isFilled)
  local pace = known[name]
  if not pace or claimedAt <= pace.slowedAt then return end
  local speed = pace.speed / UNIT
  if not isFilled and speed >= 1 then return db.now - pace.slowedAt > KEPT_FOR and remove(name) end
  local step = pace.cautious > 0 and math.min(1 / speed, speed / 50) or math.min(speed, 1) / 2
  if speed + step >= SPEED.unlimited then return remove(name) end
  local faster = math.floor((speed + step) * UNIT)
  save(name, values.with(pace, { speed = faster, worked = 1, cautious = math.max(pace.cautious - 1, 0) }))
end

return paces
