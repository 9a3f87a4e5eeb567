-- Gives the next portion of the staged change, or ends that change if none is left.
--
-- Guarantee: another process's change is taken over only once it has stalled. An uncommitted change is then dropped.
-- Input: the `id` of the change that the caller is writing, if any.
-- Output: the change's id with a portion's index and JSON; closed if it is all written; busy; or none.

local input = ...

local db = require('lua.db')
local meta = require('lua.meta')

local STALLED_AFTER = 5000

if input.id == meta.lastStaged then return 'closed' end
if meta.staging == '' or (input.id and input.id ~= meta.staging) then return 'none' end
if not input.id and math.abs(db.now - meta.stagedAt) < STALLED_AFTER then return 'busy' end

local ledger = require('lua.ledger')
local links = require('schedules.links')
local staging = require('schedules.staging')

local lastLinks = db.call('GET', 'committed')
if not lastLinks then
  staging.clear()
  return 'none'
end
local first
for _, index in ipairs(db.call('HKEYS', 'staged')) do
  first = math.min(first or math.huge, tonumber(index))
end
if first then return { meta.staging, first, db.call('HGET', 'staged', first) } end

links.write(cjson.decode(lastLinks))
ledger.commit()
meta.lastStaged = meta.staging
staging.clear()
return 'closed'
