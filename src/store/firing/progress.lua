-- Stores the steps and the output that running occurrences have produced so far.
--
-- Guarantee: only a record that is under the reporter's claim changes, and only if it is running or lost.
-- Input: the `reports`.
-- Output: none.

local input = ...

local ledger = require('lua.ledger')
local records = require('lua.records')

for _, report in ipairs(input.reports) do
  local record = records.get(report.id)
  if record and (record.outcome == 'running' or record.outcome == 'lost') and record.claim == report.claim then
    records.update(report.id, { steps = report.steps or '', output = report.output or '' })
  end
end
ledger.commit()
