import { z } from 'zod';

/** What else changes when a portion of a hash is rewritten. */
export const sideEffects = z.object({
  /** New keys, by the old. A key that is absent is passed over. */
  renames: z.record(z.string(), z.string()),
  /** The ids of unfinished occurrences that no instance holds. */
  heldByStore: z.array(z.string()),
  /** The names of schedules for retention to look at. */
  toTrim: z.array(z.string()),
  /** The names of schedules with `recovery: next`. */
  recoveredByNext: z.array(z.string()),
  /** The ids of records that are unresolved unless a success has followed, and the ids of stretches. */
  unresolved: z.array(z.string()),
  stretches: z.array(z.string()),
  /** The ids of failures that said `effect: none` without proof. */
  unproven: z.array(z.string()),
});

export type SideEffects = z.infer<typeof sideEffects>;

/** Gives a field's new value. An unreadable value must be returned unchanged, so that it stays visible as corrupt. */
export type Rewrite = (field: string, value: string, effects: SideEffects, epoch: string) => string;

/** The step from one format to the next. */
export interface Migration {
  from: number;
  /** By the key of the hash, in the order in which they are rewritten. */
  rewrites: Record<string, Rewrite>;
}
