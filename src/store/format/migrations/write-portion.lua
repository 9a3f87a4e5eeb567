-- Writes a portion of a hash in the new format, and takes it out of what is left to rewrite.
--
-- Guarantee: each field is in `old:KEY` until its new value is in KEY, so a migration can stop at any point.
-- Input: the format's name `during` the migration, the `migrator`, the hash's `key`, and its `fields` with their new
--   `values`. Also the side effects that migration.ts describes: `renames`, `heldByStore`, `toTrim`, `recoveredByNext`,
--   `unresolved`, `stretches` and `unproven`.
-- Output: 1, or 0 if this process no longer has the turn.

local input = ...

local db = require('lua.db')
local holds = require('lua.holds')
local ids = require('lua.ids')
local meta = require('lua.meta')
local records = require('lua.records')
local states = require('lua.states')
local takeTurn = require('format.migrations.turn')
local unresolved = require('lua.unresolved')
local writes = require('lua.writes')

if meta.format ~= input.during or not takeTurn(input.migrator) then return 0 end

for from, to in pairs(input.renames) do
  if db.call('EXISTS', from) == 1 then db.call('RENAME', from, db.PREFIX .. to) end
end
for _, id in ipairs(input.heldByStore) do
  holds.transfer(holds.STORE, holds.STORE, id, holds.NO_DEADLINE)
end
for _, name in ipairs(input.toTrim) do
  writes.zadd('trim', db.digits[db.now], name)
end
for i, field in ipairs(input.fields) do
  writes.hset(input.key, field, input.values[i])
  writes.hdel('old:' .. input.key, field)
end
writes.sendValues()

for _, name in ipairs(input.recoveredByNext) do
  if states.get(name) then states.update(name, { recovery = 'next' }) end
end
for _, id in ipairs(input.stretches) do
  records.listAnew(id)
end
for _, id in ipairs(input.unproven) do
  records.update(id, { failure = (records.get(id).failure:gsub('/none$', '/possible')) })
end
for _, id in ipairs(input.unresolved) do
  local state = states.get((ids.split(id)))
  if state and state.health ~= 'deleted' and state.succeededAt < records.get(id).at then unresolved.open(id) end
end
unresolved.tally()
records.save()
states.save()
writes.send()
return 1
