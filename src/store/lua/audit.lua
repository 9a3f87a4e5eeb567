-- Who did what. `audit` is a stream, which is the most compact list that Redis has.
--
-- Guarantee: the script that makes a change writes the audit entry first, so no change goes unrecorded.

local db = require('lua.db')
local format = require('format')
local lines = require('lua.lines')

-- `added` has this script's lines. They go back to the caller, who logs them.
local audit = { added = {} }

-- An entry is described in format/audit.ts.
function audit.add(entry)
  entry.at = db.now
  local line = lines.print(format.AUDIT, entry)
  db.call('XADD', 'audit', '*', 'line', line)
  table.insert(audit.added, line)
end

return audit
