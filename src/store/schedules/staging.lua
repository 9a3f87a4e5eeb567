-- The one large change that is staged: its portions in the hash `staged`, by index, and its id in `meta`.
-- Once it is committed, `committed` has the links to write at its end.
--
-- Guarantee: each portion is written once.

local db = require('lua.db')
local meta = require('lua.meta')

local staging = {}

function staging.awaits(portion)
  if meta.staging ~= portion.id then return false end
  return db.call('HEXISTS', 'staged', portion.index) == 1
end

function staging.noteWritten(portion)
  db.call('HDEL', 'staged', portion.index)
  meta.stagedAt = db.now
end

function staging.clear()
  db.call('DEL', 'staged')
  db.call('DEL', 'committed')
  meta.staging = ''
end

return staging
