import { SECOND } from '../../model/duration.ts';

/** How far the clocks of two Redis servers may differ. */
const SKEW_MARGIN = 5 * SECOND;

/** Finds, in INFO, the name that the private Redis gives its configuration file. */
export const PRIVATE_ID = 'config_file:[^\\r]*/(cronce%-private%-%d+)%.conf';

/**
 * Runs before every deciding script. It notices that Redis may have forgotten writes, and then closes
 * everything due up to `resetThrough`. Defines that, `quorum` and `hasQuorum`.
 */
export const RESET = /* lua */ `
local info = redis.call('INFO', 'server', 'replication')
local runId = info:match('run_id:(%x+)')
-- The private Redis syncs every write, so it is the same server for as long as it has the same files.
local server = info:match('${PRIVATE_ID}') or runId .. ' ' .. info:match('master_replid:(%x+)')
local _, online = info:gsub('state=online', '')
local replicas = tonumber(meta.replicas)

if (meta.server and meta.server ~= server) or caller.grantedAt > tonumber(meta.grantedAt) then
  -- Another server that was already up while the old one wrote is a promoted replica: it has one peer fewer.
  local startedAt = now - (info:match('uptime_in_seconds:(%d+)') - 1) * 1000
  if not meta.server:find(runId, 1, true) and startedAt < tonumber(meta.seenAt) then replicas = replicas - 1 end
  setMeta('epoch', time[1] .. '.' .. time[2])
  setMeta('resetAt', now)
  setMeta('grantedAt', math.max(caller.grantedAt, tonumber(meta.grantedAt)))
  setMeta('contested', '1')
  raise('store_reset', '')
end
setMeta('server', server)

-- Remembered, because a primary that is cut off from its replicas sees none.
replicas = caller.replicas or math.max(replicas, online)
setMeta('replicas', replicas)
local quorum = math.ceil(replicas / 2)
local hasQuorum = online >= quorum

-- Until this server has a majority, the old primary may have one and still grant claims.
if meta.contested == '1' then
  setMeta('resetThrough', math.max(now, tonumber(meta.grantedAt)) + ${SKEW_MARGIN})
  if hasQuorum then setMeta('contested', '0') end
end
local resetThrough = tonumber(meta.resetThrough)
`;
