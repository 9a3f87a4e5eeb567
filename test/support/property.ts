import * as fc from 'fast-check';

/** Seeded, so that a failure repeats. */
export const SEEDED = { seed: 20_270_105, numRuns: 300 };

export const ZONES = fc.constantFrom(
  'UTC',
  'America/New_York',
  'Europe/London',
  'Australia/Lord_Howe',
  'America/Santiago',
  'America/Nuuk',
  'Africa/Casablanca',
  'Asia/Kathmandu',
  'America/Havana',
);
export const INSTANTS = fc.integer({ min: Date.UTC(2024, 0), max: Date.UTC(2032, 0) });

function field(min, max) {
  const value = fc.integer({ min, max });
  const step = fc.integer({ min: 1, max: max - min });
  const item = fc.oneof(
    value,
    fc.tuple(value, value).map((ends) => ends.join('-')),
    fc.tuple(value, value, step).map(([from, to, by]) => `${from}-${to}/${by}`),
  );
  return fc.oneof(
    fc.constant('*'),
    step.map((by) => `*/${by}`),
    fc.array(item, { minLength: 1, maxLength: 3 }).map((items) => items.join(',')),
  );
}

export const CRONS = fc
  .tuple(field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 6))
  .map((fields) => fields.join(' '));
