-- Lists a member that an instance cannot read, and takes it out of that instance's way.
--
-- Guarantee: a corrupt member stays out until it is registered again. Any other member soon comes back, since another
--   instance may be able to read it. A stray is dropped, and is not listed.
-- Input: the `pool`, the `member`, the `version` of the state that was read, and whether it is `corrupt`. A `stray` is
--   a manual run with no record, which a script that failed half-way has left in the queue.
-- Output: none.

local input = ...

local db = require('lua.db')
local due = require('lua.due')
local states = require('lua.states')
local writes = require('lua.writes')

local ASIDE_FOR = 5000

local member, keys = input.member, due.keys[input.pool]
local state = states.get(member)
if (state and state.version or 0) ~= input.version then return end
if not db.call('ZSCORE', keys.due, member) and not db.call('ZSCORE', keys.planned, member) then return end

if not input.stray then
  writes.hset('unreadable', member, input.corrupt and '0' or db.digits[db.now + 3 * ASIDE_FOR])
  due.set(input.pool, member, not input.corrupt and db.now + ASIDE_FOR)
-- The failed script may have been sent again since.
elseif db.call('HEXISTS', 'records', member) == 0 then
  due.set(input.pool, member, nil)
end
writes.send()
