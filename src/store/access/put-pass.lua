-- Stores a pass, which stands in for a token or a person: a browser's session, or a link that signs in.
--
-- Guarantee: the pass expires by itself.
-- Input: its `key`, the `holder` that it stands in for, and its `lifetime`.
-- Output: none.

local input = ...

local db = require('lua.db')

db.call('SET', 'pass:' .. input.key, input.holder, 'PX', input.lifetime)
