import { toIso } from '../../model/iso.ts';
import { scheduledId, scheduleOf } from '../../model/occurrence-id.ts';
import type { Gate, Waiting } from '../../model/waiting.ts';
import { WAIT } from './lines.ts';

/** The name of a pace starts with this character. The name of a user's limit cannot. */
const PACE_MARK = '~';

export interface StoredWait {
  waiting: Waiting;
  closesAt: number;
  recallAt: number;
  /** The occurrence's gates have opened, and it is about to be claimed. */
  woken: boolean;
}

/** The name of the limit that slows a target down. It holds no credential. */
export function paceOf(target: string): string {
  return PACE_MARK + target.replace(/[^/]*@/, '').replace(/[^!-+\--~]/g, '_');
}

export function decodeWait(member: string, line: string | null | undefined): StoredWait | undefined {
  const wait = line ? WAIT.parse(line) : undefined;
  if (!wait) return undefined;
  const { instant, dueAt, closesAt, recallAt } = wait;
  const waiting = {
    id: member.includes('@') ? member : scheduledId(member, instant),
    schedule: scheduleOf(member),
    scheduledFor: toIso(instant),
    since: toIso(dueAt),
    until: toIso(closesAt),
    for: wait.gates.split(',').map(decodeGate),
  };
  return { waiting, closesAt, recallAt, woken: wait.wokenAt > 0 };
}

function decodeGate(gate: string): Gate {
  const [, type, name = ''] = /^(\w+):(.*)$/.exec(gate) ?? [];
  return name.startsWith(PACE_MARK)
    ? { type: 'target', name: name.slice(1) }
    : { type: type as Gate['type'], name };
}
