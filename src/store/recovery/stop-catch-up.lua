-- Stops a catch-up, a portion of the chains at a time.
--
-- Guarantee: from the first call on it makes no further run. A run that has started is left to finish.
-- Input: the catch-up's `id`, the audit `entry`, the `cursor` of the scan, and the `endings` for runs that are pending.
-- Output: the next cursor, which is "0" at the end. During a roll call, "later".

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local db = require('lua.db')
local ledger = require('lua.ledger')
local runs = require('lua.runs')

if reset.isRollCallOpen() then return 'later' end
if db.call('SISMEMBER', 'catching-up', input.id) == 0 then return '0' end
if db.call('HSETNX', 'catch-up:' .. input.id, 'stoppedBy', input.entry.by) == 1 then audit.add(input.entry) end

local cursor, found = unpack(db.call('HSCAN', 'chains', input.cursor, 'COUNT', 200))
for i = 1, #found, 2 do
  local name, chain = found[i], chains.get(found[i])
  local run = chains.runOf(chain)
  if chain and chain.catchUp == input.id then
    chains.drop(name, chain)
    if run and run.outcome == 'pending' then runs.cancel(chain.run, input.endings) end
  end
end
reset.countWrite()
ledger.commit()
return cursor
