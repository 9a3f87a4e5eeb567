import { CLASSES, type Effect, EFFECTS, type FailureClass } from '../../model/failure.ts';
import { type Outcome, type Trigger, TRIGGERS, UNFINISHED, UNSUCCESSFUL } from '../../model/occurrence.ts';

/** What history can be filtered by. Each category has an index of its records, and one more for each of their tags. */
export interface Category {
  trigger: Trigger;
  outcome: Outcome;
  class?: FailureClass;
  effect?: Effect;
}

export const CATEGORIES = TRIGGERS.flatMap((trigger): Category[] => [
  ...[...UNFINISHED, 'succeeded' as const].map((outcome) => ({ trigger, outcome })),
  ...UNSUCCESSFUL.flatMap((outcome) =>
    CLASSES.flatMap((failureClass) =>
      EFFECTS.map((effect) => ({ trigger, outcome, class: failureClass, effect })),
    ),
  ),
]).map((category) => ({ ...category, key: `category:${Object.values(category).join('/')}` }));

const BY_KEY = new Map(CATEGORIES.map((category) => [category.key, category]));

/** From the fields of a record's line. Nothing if they make no sense. */
export function categoryOf(line: {
  trigger: string;
  outcome: string;
  failure: string;
}): Category | undefined {
  return BY_KEY.get(`category:${line.trigger}/${line.outcome}${line.failure && '/'}${line.failure}`);
}

/** The categories whose records can be unresolved. Each has a further index of its unresolved records. */
export const UNRESOLVED_CATEGORIES = CATEGORIES.filter(
  (category) => category.trigger === 'schedule' && category.class,
).map((category) => ({ ...category, key: `${category.key}/unresolved` }));
