-- What INFO says of this Redis. Hosted services forbid CONFIG.
--
-- Guarantee: `identity` changes whenever this server may have another history of writes than before.

-- A replica reports every second. A replica that has been silent for this many seconds is stalled.
local STALLED_AFTER = 5

local info = redis.call('INFO', 'server', 'replication')
local runId, replicationId = info:match('run_id:(%x+)'), info:match('master_replid:(%x+)')
if not (runId and replicationId) then error('INFO lacks run_id or master_replid') end
-- The private Redis syncs every write, so it stays the same server for as long as it has the same files.
local privateId = info:match('config_file:[^\r]*/(cronce%-private%-%d+)%.conf')

local online, responsive = 0, 0
for lag in info:gmatch('state=online,[^\r]-lag=(%-?%d+)') do
  online, responsive = online + 1, responsive + (tonumber(lag) < STALLED_AFTER and 1 or 0)
end

return {
  runId = runId,
  isPrivate = privateId ~= nil,
  identity = privateId or runId .. ' ' .. replicationId,
  uptime = info:match('uptime_in_seconds:(%-?%d+)') * 1000,
  replicasOnline = online,
  replicasResponsive = responsive,
}
