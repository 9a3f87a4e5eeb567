import { DAY } from '../../model/duration.ts';
import type { Cursor } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import { isLive, loadSchedules } from '../../store/schedules/load.ts';
import { type CursorMove, moveCursorsScript } from '../../store/schedules/move-cursors.ts';
import { allNames } from '../../store/schedules/rewind.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { ZONE_DATA } from '../../timing/zone.ts';
import { timingOfRow } from '../already-ran.ts';
import type { Context } from '../context.ts';
import type { Peers } from '../firing/intake.ts';

/** Moves cursors when the time zone data changes, since each cursor was worked out with the data of its day. */
export class ZoneDataKeeper {
  readonly #context: Context;
  readonly #peers: Peers;
  #hasWalkedAmongOlder = false;
  #stopped = false;

  constructor(context: Context, peers: Peers) {
    this.#context = context;
    this.#peers = peers;
  }

  stop(): void {
    this.#stopped = true;
  }

  /** An instance with the newest data walks all schedules. It walks them again once no instance has older data. */
  async check(): Promise<void> {
    const { store } = this.#context;
    const others = this.#peers()
      .instances.map(({ zoneData }) => zoneData)
      .filter((each) => each !== ZONE_DATA);
    const onRecord = await store.run(moveCursorsScript, {
      moves: [],
      zoneData: others.length > 0 ? '' : undefined,
    });
    if (onRecord === ZONE_DATA || others.some((each) => each > ZONE_DATA)) return;
    if (others.length > 0 && this.#hasWalkedAmongOlder) return;
    if (!(await this.#walk())) return;
    this.#hasWalkedAmongOlder = others.length > 0;
    if (others.length === 0) await store.run(moveCursorsScript, { moves: [], zoneData: ZONE_DATA });
  }

  /** Returns whether it got to the end. */
  async #walk(): Promise<boolean> {
    const { store, log } = this.#context;
    for await (const names of allNames(store)) {
      if (this.#stopped) return false;
      const { now, entries } = await loadSchedules(store, names);
      const moves = entries.filter(isLive).flatMap((schedule) => moveFor(schedule, now));
      if (moves.length === 0) continue;
      await store.runAfterRollCall(moveCursorsScript, { moves });
      log.warn(
        `the zone data ${ZONE_DATA} moves the next occurrence of ${amount(moves.length, 'schedule')}, such as ${moves[0]!.name}`,
      );
    }
    return true;
  }
}

function moveFor(schedule: StoredSchedule, now: number): CursorMove[] {
  const { name, pool } = schedule.row.definition;
  const { version, cursor } = schedule.state;
  const right = cursor && rightCursor(schedule, cursor, now);
  if (!right || right.at === cursor.at) return [];
  return [
    {
      name,
      version,
      pool,
      jitter: jitterOf(schedule.row.definition),
      from: cursor.at,
      to: right.at,
      wall: right.wall,
    },
  ];
}

function rightCursor({ row, state }: StoredSchedule, { at, wall }: Cursor, now: number): Cursor | undefined {
  try {
    const timing = timingOfRow(row);
    // The same wall-clock time is the same occurrence, wherever the data puts it.
    if (wall) return timing({ at: at - 2 * DAY, wall: wall - 1 });
    const followsZone = row.definition.cron !== undefined || row.definition.calendar !== undefined;
    return followsZone && at > now ? timing({ at: Math.max(now, state.highest) }) : undefined;
  } catch {
    // The schedule is listed as unreadable when it falls due.
    return undefined;
  }
}
