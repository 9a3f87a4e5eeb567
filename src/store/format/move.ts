import { z } from 'zod';
import { scheduledId } from '../../model/occurrence-id.ts';
import type { Verdict } from '../../model/occurrence.ts';
import { timingIn } from '../../model/schedule.ts';
import type { Stretch } from '../../timing/stretch.ts';
import type { Origin } from './record.ts';
import type { ScheduleRow } from './schedule.ts';

/** One move of a cursor: over one instant that is to start, or over a stretch with a `verdict`. */
export interface Move extends Stretch {
  verdict?: Verdict;
}

/** The record of one instant that no cursor passes. */
export function singleMove(instant: number, verdict: Verdict): Move {
  return { from: instant, through: instant, count: 1, next: undefined, verdict };
}

/** A move as scripts take it. It leaves out the schedule's name, so schedules with one timing have equal moves. */
export const encodedMove = z.object({
  /** What follows the schedule's name in the record's id. */
  suffix: z.string(),
  revision: z.int(),
  tags: z.string().optional(),
  origin: z.string().optional(),
  from: z.int(),
  /** The wall-clock time that the cursor had there. */
  fromWall: z.int().optional(),
  through: z.int(),
  /** Zero when there are too many to count. */
  count: z.int(),
  /** The cursor after the move, and its wall-clock time. */
  next: z.int().optional(),
  wall: z.int().optional(),
});

export function encodeMove({ definition, revision }: ScheduleRow, move: Move): z.infer<typeof encodedMove> {
  return {
    suffix: scheduledId('', move.from),
    revision,
    tags: definition.tags.join(',') || undefined,
    origin:
      move.verdict?.outcome === 'lost'
        ? JSON.stringify({ timing: timingIn(definition) } satisfies Origin)
        : undefined,
    from: move.from,
    through: move.through,
    count: move.count ?? 0,
    next: move.next?.at,
    wall: move.next?.wall,
  };
}
