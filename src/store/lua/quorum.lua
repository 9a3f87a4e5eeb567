-- How many replicas must hold a claim.
--
-- Guarantee: the quorum and the primary together are a majority of the servers. So two primaries never both have a
--   quorum.

local meta = require('lua.meta')
local server = require('lua.server')

local quorum = {}

function quorum.size() return math.ceil(meta.replicas / 2) end

function quorum.isOnline() return server.replicasResponsive >= quorum.size() end

return quorum
