-- Stages one portion of a large change. The last portion commits the change.
--
-- Guarantee: from the first portion on, no other change is written, so what each portion checks stays true. A change
--   is committed only if all its portions are there.
-- Input: the change's `id`; the portion's `index` and `json`; the `names`, `versions` and `links` that it relies on;
--   and with the last, the `commit`: the links to write `now` and `atEnd`, and the `entries` for the audit.
-- Output: written; stale if something has moved, which drops the change; or busy while another is staged.

local input = ...

local reset = require('lua.reset')
local audit = require('lua.audit')
local db = require('lua.db')
local ledger = require('lua.ledger')
local links = require('schedules.links')
local meta = require('lua.meta')
local staging = require('schedules.staging')
local states = require('lua.states')

if meta.staging ~= input.id and meta.staging ~= '' then return 'busy' end
if db.call('EXISTS', 'committed') == 1 then return 'written' end

local function isAsRead()
  states.load(input.names)
  for i, name in ipairs(input.names) do
    if (states.get(name) and states.get(name).version or 0) ~= input.versions[i] then return false end
  end
  return links.stillHold(input.links)
end

if db.call('HLEN', 'staged') < input.index or not isAsRead() then
  staging.clear()
  return 'stale'
end
meta.staging, meta.stagedAt = input.id, db.now
db.call('HSET', 'staged', input.index, input.json)
if not input.commit then return 'written' end

for _, entry in ipairs(input.commit.entries) do
  audit.add(entry)
end
links.write(input.commit.now)
reset.countWrite()
ledger.commit()
db.call('SET', 'committed', input.commit.atEnd)
return 'written'
