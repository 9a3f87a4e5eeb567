-- Resolves occurrences without running them.
--
-- Guarantee: only what is unresolved changes. A stretch that has grown since the caller read it is not resolved whole.
--   If a catch-up's run for one of the occurrences has yet to start, it is cancelled.
-- Input: the `items`, the `resolution` as JSON, and the `endings` for such a run.
-- Output: for each item, how many occurrences it resolved. During a roll call, "later".

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local ids = require('lua.ids')
local ledger = require('lua.ledger')
local records = require('lua.records')
local runs = require('lua.runs')
local unresolved = require('lua.unresolved')

if reset.isRollCallOpen() then return 'later' end

local function acknowledge(name, item)
  local record = records.get(item.id)
  if not record or record.unresolved == 0 then return 0 end
  if not item.instants then
    if record.at ~= item.through then return 0 end
    unresolved.resolveAll(item.id, input.resolution)
    return record.unresolved
  end
  local count = 0
  for _, instant in ipairs(item.instants) do
    if unresolved.resolve(name, instant, input.resolution) then count = count + 1 end
  end
  return count
end

local counts = {}
for i, item in ipairs(input.items) do
  local name = ids.split(item.id)
  counts[i] = acknowledge(name, item)
  if counts[i] > 0 then audit.add(item.entry) end
  ledger.trimSoon(name)
  local chain = chains.get(name)
  local run = chains.runOf(chain)
  local isNeedless = run and run.outcome == 'pending' and unresolved.isResolved(name, run.resolves)
  if isNeedless then runs.cancel(chain.run, input.endings) end
end
ledger.commit()
return counts
