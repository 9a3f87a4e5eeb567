-- Writes a manual run's pending record, and puts it in the due set. The store holds it until it is claimed.
--
-- Guarantee: an id is used for only one run. A run is refused if its schedule has changed since the caller read it. A
--   rerun is also refused if its schedule has had another run since then, or Redis a reset. A catch-up's pending run is
--   cancelled, since the new run may do the same work.
-- Input: the run's `id`, `origin` and audit `entry`, and whether it is `keyed` by the caller. Its schedule's `name`,
--   `version`, `revision`, `tags`, `pool` and `overlap`. The `originals` that it may stand in for, and the instant that
--   it `resolves`. For a rerun, what it was `judged` by. The `endings` for cancelling a catch-up's run.
-- Output: created, exists, trimmed, stale or overlap. Or later: for a rerun during a roll call, and for any run whose
--   script has just begun an epoch or declared a reset.

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local chains = require('lua.chains')
local db = require('lua.db')
local due = require('lua.due')
local gates = require('lua.gates')
local holds = require('lua.holds')
local ledger = require('lua.ledger')
local meta = require('lua.meta')
local reruns = require('lua.reruns')
local runs = require('lua.runs')
local states = require('lua.states')

-- A key is remembered this long, even if its record is trimmed sooner.
local KEY_KEPT_FOR = 30 * 24 * 60 * 60 * 1000

local id, state, judged = input.id, states.get(input.name), input.judged
if db.call('HEXISTS', 'records', id) == 1 then return 'exists' end
if db.call('EXISTS', 'key:' .. id) == 1 then return 'trimmed' end
if not state or state.version ~= input.version then return 'stale' end
local chain = chains.get(input.name)
local rival = chains.runOf(chain)
if reset.hasUsedSerial() or ((judged or rival) and reset.isRollCallOpen()) then return 'later' end
if judged and (judged.runs ~= state.runs or judged.resetThrough ~= meta.resetThrough) then return 'stale' end
if input.overlap == 'skip' and state.open + #gates.waitingRuns(input.name) > 0 then return 'overlap' end

audit.add(input.entry)
if rival and rival.outcome == 'pending' then runs.cancel(chain.run, input.endings) end
local fields = { revision = input.revision, tags = input.tags, origin = input.origin, resolves = input.resolves }
runs.request(input.name, id, input.overlap == 'wait' and holds.QUEUE or holds.STORE, fields)
for _, original in ipairs(input.originals) do
  reruns.add(input.name, original, id)
end
due.set(input.pool, id, db.now)
db.call('SADD', 'pools', input.pool)
ledger.commit()
if input.keyed then db.call('SET', 'key:' .. id, '', 'PX', KEY_KEPT_FOR) end
return 'created'
