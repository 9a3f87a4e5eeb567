import { MINUTE, HOUR } from '../model/duration.ts';
import { OVERLAP, STORE_RESET } from '../model/failure.ts';
import { type EncodedEnding, encodeEnding } from './format/record.ts';
import type { EncodedStep } from './format/step.ts';
import { LEDGER } from './lua/ledger.ts';
import { RESET } from './lua/reset.ts';
import { defineScript } from './script.ts';
import type { Store } from './store.ts';

/** How long past its timeout an occurrence may stay `running` before any instance closes it. */
export const OVERRUN = MINUTE;

/** The conditions under which a step, or a pending manual run, may be taken. */
interface Terms {
  version: number;
  pool: string;
  dueAt: number;
  closesAt: number;
  timeout: number;
}

export type ClaimRequest = Terms &
  (
    | (EncodedStep & { nextDueAt?: number; exclusive: boolean })
    | { manual: true; id: string; name: string; ending?: EncodedEnding }
  );

export const ANSWERS = {
  granted: 'g',
  /** Its `ending` was written. */
  recorded: 'r',
  overlap: 'o',
  /** A manual run from before a reset: it is now `lost`. */
  reset: 'l',
  /** The time is not what it was decided for: load it and decide again. */
  again: 'a',
  /** Another instance or an edit was first, or Redis lacks its replicas. */
  refused: '-',
} as const;

export interface Claim {
  instance: string;
  /** With `instance`, the token. It rises by one with each claim, and stays the same when asking again. */
  sequence: number;
  requests: ClaimRequest[];
}

export interface ClaimReply {
  /** One character of `ANSWERS` for each request. */
  answers: string;
  claimedAt: number;
  /** An earlier send was the one that took effect. */
  replayed: boolean;
  /** How many replicas must hold a claim. */
  quorum: number;
  confirmed: boolean;
}

const ENDINGS = {
  overlap: encodeEnding({ outcome: 'skipped', failure: OVERLAP }),
  reset: encodeEnding({ outcome: 'lost', failure: STORE_RESET }),
};

const claim = defineScript<
  Claim & typeof ENDINGS,
  [answers: string, claimedAt: number, replayed: 0 | 1, quorum: number]
>({
  name: 'claim',
  access: 'write',
  uses: [RESET, LEDGER],
  body: /* lua */ `
    local replyKey, held = 'claim:' .. input.instance, 'held:' .. input.instance
    local token = input.instance .. ':' .. text[input.sequence]

    local last = call('GET', replyKey)
    if last then
      local sequence, claimedAt, answers = last:match('^(%d+) (%d+) (.*)$')
      if tonumber(sequence) > input.sequence then error('a delayed copy of an old claim') end
      if tonumber(sequence) == input.sequence then
        -- Written again, so that the WAIT that follows on this connection has something to wait for.
        call('SET', replyKey, last, 'PX', ${HOUR})
        return { answers, tonumber(claimedAt), 1, quorum }
      end
    end
    if tonumber(call('ZSCORE', 'leases', input.instance) or 0) <= now then error('this instance holds no lease') end

    local function start(record, request)
      record.claim, record.startedAt, record.changed = token, text[now], true
      write('ZADD', held, text[now + request.timeout + ${OVERRUN}], request.id)
      return '${ANSWERS.granted}'
    end

    local function claimScheduled(request, state)
      if not state or state.version ~= request.version or state.cursor ~= request.cursor then return '${ANSWERS.refused}' end
      if now < request.dueAt or ignoresReset(request) then return '${ANSWERS.again}' end
      local answer
      if request.ending then
        answer = '${ANSWERS.recorded}'
        pass(state, request, request.ending)
      elseif now >= request.closesAt then
        return '${ANSWERS.again}'
      elseif not hasQuorum then
        return '${ANSWERS.refused}'
      elseif request.exclusive and state.open > 0 then
        answer = '${ANSWERS.overlap}'
        pass(state, request, input.overlap)
      else
        local record = newRecord(request, 'schedule/running', request.cursor)
        advance(state, record, request)
        state.open = state.open + 1
        answer = start(record, request)
      end
      requeue(request.name, request.pool, request.nextDueAt)
      return answer
    end

    -- Its overlap was checked, and counted as open, when it was asked for.
    local function claimManual(request, state)
      local record = recordOf(request.id)
      if not record or outcomeOf(record) ~= 'pending' then return '${ANSWERS.refused}' end
      local forgotten = record.claim ~= meta.epoch
      local answer
      if forgotten or request.ending then
        answer = forgotten and '${ANSWERS.reset}' or '${ANSWERS.recorded}'
        record.claim = ''
        countOpen(request.name, -1)
        finish(record, forgotten and input.reset or request.ending, now)
      elseif not state or state.version ~= request.version or now >= request.closesAt then
        return '${ANSWERS.again}'
      elseif not hasQuorum then
        return '${ANSWERS.refused}'
      else
        record.kind = 'manual/running'
        answer = start(record, request)
      end
      requeue(request.id, request.pool)
      return answer
    end

    local names, answers = {}, {}
    for i, request in ipairs(input.requests) do names[i] = request.name end
    loadStates(names)
    for i, request in ipairs(input.requests) do
      answers[i] = (request.manual and claimManual or claimScheduled)(request, states[request.name])
    end
    answers = table.concat(answers)

    commit()
    call('SET', replyKey, text[input.sequence] .. ' ' .. text[now] .. ' ' .. answers, 'PX', ${HOUR})
    setMeta('grantedAt', math.max(now, tonumber(meta.grantedAt)))
    return { answers, now, 0, quorum }
  `,
});

/** `quorum` is the caller's latest knowledge; if the reply names a larger one, the claim is not confirmed. */
export async function sendClaim(store: Store, input: Claim, quorum: number): Promise<ClaimReply> {
  const { output, confirmed } = await store.runReplicated(claim, { ...input, ...ENDINGS }, quorum);
  const [answers, claimedAt, replayed, needed] = output;
  if (confirmed >= needed) store.caller.grantedAt = Math.max(store.caller.grantedAt, claimedAt);
  return { answers, claimedAt, replayed: replayed === 1, quorum: needed, confirmed: confirmed >= needed };
}
