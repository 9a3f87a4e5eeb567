-- Occurrence ids, and the members of the indexes of records.
--
-- Guarantee: a member starts with an instant of fixed length, so an index that is sorted by text is sorted by time.

local db = require('lua.db')
local format = require('format')
local values = require('lua.values')

local ids = {}

-- An id is a schedule's name, and a suffix that starts with "@".
function ids.split(id) return id:match('^([^@]*)(.*)$') end

-- The instant in a scheduled occurrence's id, such as name@20270105T023000Z. Nothing for a manual run's.
function ids.instantOf(id)
  local year, month, day, hour, minute, second, rest = id:match('@(%d%d%d%d)(%d%d)(%d%d)T(%d%d)(%d%d)(%d%d)(%d*)Z$')
  if not year then return end
  -- With years that start in March, a leap day comes last.
  year, month = year - (tonumber(month) < 3 and 1 or 0), (month + 9) % 12
  local leapDays = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
  local daysBefore1970 = 719469
  local days = year * 365 + leapDays + math.floor((153 * month + 2) / 5) + day - daysBefore1970
  return (((days * 24 + hour) * 60 + minute) * 60 + second) * 1000 + (tonumber(rest) or 0)
end

-- By instant, the text that starts a member.
ids.stamps = values.memo(function(instant)
  local digits = db.digits[instant]
  return ('0'):rep(format.STAMP_LENGTH - #digits) .. digits
end)

function ids.instantIn(member) return tonumber(member:sub(1, format.STAMP_LENGTH)) end

-- The id that a member stands for. A schedule's own indexes leave out its name, so pass `name` for their members.
function ids.idIn(member, name) return (name or '') .. member:sub(format.STAMP_LENGTH + 1) end

return ids
