import { parseDuration } from '../model/duration.ts';
import type { Change, Cursor } from '../model/schedule.ts';
import { jitterOf } from '../timing/jitter.ts';
import type { ScheduleRow } from './format/schedule.ts';
import { encodeStep, type Step } from './format/step.ts';
import { termsOf } from './format/terms.ts';
import type { Slot } from './load.ts';
import { LEDGER } from './lua/ledger.ts';
import { RESET } from './lua/reset.ts';
import { type Access, defineScript, type Script } from './script.ts';
import type { Store } from './store.ts';

const CHANGES_KEPT = 1000;

/** A change of timing. Both lists reach a little into the future, so it need not race the claims. */
export interface Retiming {
  /** Accounts for the old timing's instants; the script takes those that are due. */
  overdue: Step[];
  /** The new timing's first instants; the script takes the first that is neither past nor recorded. */
  candidates: Cursor[];
  /** No instant follows the candidates. */
  complete: boolean;
  /** A one-off instant that was past already. */
  unreached?: Step;
}

export interface Put {
  before: Slot;
  row: ScheduleRow;
  change: Change;
  /** Without one, the cursor stays. */
  retiming?: Retiming;
}

const BODY = /* lua */ `
  if now > input.validThrough then return 0 end
  local names = {}
  for i, put in ipairs(input.puts) do names[i] = put.name end
  loadStates(names)

  local function retime(name, state, retiming)
    for _, step in ipairs(retiming.overdue) do
      if step.cursor == state.cursor and step.cursor <= now then
        if ignoresReset(step) then return false end
        pass(name, state, step, step.ending)
      end
    end
    if state.cursor > 0 and state.cursor <= now then return false end

    local unreached = retiming.unreached
    if unreached and unreached.cursor > state.highest then pass(name, state, unreached, unreached.ending) end

    local first
    for _, candidate in ipairs(retiming.candidates) do
      if candidate.at > state.highest and not (first and first.at > now) then first = candidate end
    end
    state.cursor, state.wall = first and first.at or 0, first and first.wall or 0
    return first or retiming.complete
  end

  local pools = {}
  for _, put in ipairs(input.puts) do
    local name = put.name
    local state = states[name] or parseState('0 0 0 ' .. meta.floor .. ' 0 0 deleted 0')
    states[name] = state
    if state.version ~= put.version then return 0 end
    state.version, state.changed = state.version + 1, true
    if state.health == 'deleted' then state.health, state.streak = 'healthy', 0 end
    if put.retiming and not retime(name, state, put.retiming) then return 0 end
    if put.deleted then state.health, toTrim[name] = 'deleted', true end

    write('HSET', 'schedules', name, put.row)
    if put.oldPool then requeue({ name }, put.oldPool) end
    requeue({ name }, put.pool, state.cursor > 0 and state.cursor + put.jitter)
    pools[put.pool] = true
    for _, term in ipairs(put.oldTerms) do write('ZREM', 'catalog', term .. '\\t' .. name) end
    for _, term in ipairs(put.terms) do write('ZADD', 'catalog', '0', term .. '\\t' .. name) end
    if put.policy then write('HSET', 'policies', name, put.policy) else write('HDEL', 'policies', name) end
    if state.version > 1 then toTrim[name] = true end
    write('HDEL', 'unreadable', name)
  end

  commit()
  for pool in pairs(pools) do call('SADD', 'pools', pool) end
  for _, put in ipairs(input.puts) do
    if call('RPUSH', 'changes:' .. put.name, put.change) > ${CHANGES_KEPT} then call('LPOP', 'changes:' .. put.name) end
  end
  return 1
`;

const define = (access: Access): Script<object, 0 | 1> =>
  defineScript({ name: `put_${access}`, access, uses: [RESET, LEDGER], body: BODY });

const [grow, shrink] = [define('write'), define('upkeep')];

/** Writes every change or none. False means that something moved since the snapshot: load and try again. */
export async function putSchedules(store: Store, puts: Put[], validThrough: number): Promise<boolean> {
  // Pausing and deleting must work in a full Redis.
  const script = puts.some(({ change }) => change.definition) ? grow : shrink;
  return (await store.run(script, { validThrough, puts: puts.map(encodePut) })) === 1;
}

function encodePut({ before, row, change, retiming }: Put): object {
  const { name, pool, retention, alerts } = row.definition;
  const policy = [
    retention?.age && parseDuration(retention.age),
    retention?.count,
    alerts?.after,
    row.deletedAt,
  ];
  const [oldTerms, terms] = [termsOf(before.row), termsOf(row)];
  const oldPool = before.row?.definition.pool;
  return {
    name,
    version: before.state?.version ?? 0,
    row: JSON.stringify(row),
    change: JSON.stringify(change),
    deleted: row.deletedAt !== undefined,
    pool,
    oldPool: oldPool === pool ? undefined : oldPool,
    jitter: jitterOf(row.definition),
    oldTerms: oldTerms.filter((term) => !terms.includes(term)),
    terms: terms.filter((term) => !oldTerms.includes(term)),
    policy: policy.some(Boolean) ? policy.join(' ') : undefined,
    retiming: retiming && {
      ...retiming,
      overdue: retiming.overdue.map((step) => encodeStep(before.row ?? row, step)),
      unreached: retiming.unreached && encodeStep(row, retiming.unreached),
    },
  };
}
