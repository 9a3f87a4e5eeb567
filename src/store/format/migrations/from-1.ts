import { needsResolving } from '../../../model/health.ts';
import { instantOf } from '../../../model/occurrence-id.ts';
import type { StepRecord } from '../../../model/occurrence.ts';
import type { Pause, TimingFields } from '../../../model/schedule.ts';
import { LAST_INSTANT } from '../../../timing/instant.ts';
import { parseInterval } from '../../../timing/interval.ts';
import { defaultRecovery } from '../../../timing/recovery.ts';
import { zoneNamed } from '../../../timing/zone.ts';
import { CATEGORIES } from '../category.ts';
import { Line } from '../line.ts';
import { RECORD, STATE } from '../lines.ts';
import { decodeRecord } from '../record.ts';
import { decodeRow, type ScheduleRow } from '../schedule.ts';
import type { Migration, SideEffects } from './migration.ts';

// The lines of format 1, which never change.

const RECORD_1 = new Line('\t', {
  /** The trigger and the outcome, and then the class and the effect of a failure, separated by slashes. */
  kind: 'text',
  at: 'number',
  count: 'number',
  revision: 'number',
  claim: 'text',
  startedAt: 'number',
  finishedAt: 'number',
  tags: 'text',
  origin: 'text',
  detail: 'text',
  note: 'text',
  output: 'text',
});

const STATE_1 = new Line(' ', {
  version: 'number',
  cursor: 'number',
  wall: 'number',
  highest: 'number',
  open: 'number',
  streak: 'number',
  health: 'text',
  succeededAt: 'number',
});

/** Format 1 said `effect: none` for these HTTP statuses, and a catch-up would believe that. */
const UNPROVEN_STATUS = /"status":(404|410|416|501)\b/;

export const FROM_1: Migration = {
  from: 1,
  rewrites: { states: rewriteState, schedules: rewriteRow, policies: rewritePolicy, records: rewriteRecord },
};

/** A row had at most one pause, and no `recovery`. */
function rewriteRow(name: string, json: string, { recoveredByNext }: SideEffects): string {
  const row = decodeRow(json) as (ScheduleRow & { pause?: Pause }) | undefined;
  if (!row) return json;
  try {
    row.definition.every = inRealTime(row.definition);
    row.definition.recovery = defaultRecovery(row.definition);
  } catch {
    return json;
  }
  if (row.definition.recovery === 'next') recoveredByNext.push(name);
  return JSON.stringify({ ...row, pause: undefined, pauses: row.pause && [row.pause] });
}

/**
 * Format 1 counted days in real time, and format 2 follows the zone's clock. Switching could fire one day twice, so an
 * affected interval is rewritten in hours.
 */
function inRealTime({ every, startAt, timezone }: TimingFields): string | undefined {
  const days = every && startAt && parseInterval(every).days;
  const differs = days && zoneNamed(timezone).changeBetween(Date.parse(startAt), LAST_INSTANT) !== undefined;
  return differs ? `${days * 24}h` : every;
}

/** Format 1 had no `remindAfter`. */
function rewritePolicy(_name: string, line: string): string {
  return `${line} 0`;
}

function rewriteState(name: string, line: string, { toTrim }: SideEffects): string {
  const state = STATE_1.parse(line);
  // Format 1 did not expire schedules with no occurrence left.
  if (state?.cursor === 0) toTrim.push(name);
  return state
    ? STATE.print({ ...state, recovery: 'manual', unresolved: 0, alerted: 0, runs: 0, told: '' })
    : line;
}

function rewriteRecord(
  id: string,
  line: string,
  { renames, heldByStore, unresolved, stretches, unproven }: SideEffects,
  epoch: string,
): string {
  const record = RECORD_1.parse(line);
  if (!record) {
    // An unreadable record does not say which index lists it, so every category's index is renamed.
    for (const { key } of CATEGORIES) renames[key.replace('category:', 'kind:')] = key;
    return line;
  }
  const [trigger = '', outcome = '', ...failure] = record.kind.split('/');
  const isUnproven = failure[1] === 'none' && UNPROVEN_STATUS.test(record.detail);
  if (isUnproven) unproven.push(id);
  // The index that an unproven record moves to is renamed now, or a later portion's rename would overwrite it.
  for (const kind of isUnproven ? [record.kind, record.kind.replace(/none$/, 'possible')] : [record.kind])
    for (const index of [kind, ...record.tags.split(',').map((tag) => `${kind}#${tag}`)])
      renames[`kind:${index}`] = `category:${index}`;
  if (outcome === 'pending') {
    heldByStore.push(id);
    // Format 1 stored the epoch in which the run was requested. If that epoch has ended, a reset covers the run.
    record.claim = record.claim === epoch ? '0' : '-1';
  }
  const rewritten = RECORD.print(
    Object.assign(record, { trigger, outcome, failure: failure.join('/') }, splitSteps(record.detail), {
      unresolved: 0,
      resolves: instantOf(/"for":"([^"]*)"/.exec(record.origin)?.[1] ?? '') ?? 0,
      resolution: '',
    }),
  );
  if (trigger !== 'schedule' || failure.length === 0 || instantOf(id) === undefined) return rewritten;
  if (record.count !== 1) stretches.push(id);
  if (needsResolving(decodeRecord(id, rewritten).occurrence)) unresolved.push(id);
  return rewritten;
}

/** In format 1, the steps were part of the detail. */
function splitSteps(detail: string): { detail: string; steps: string } {
  try {
    const { steps, ...rest } = (detail.includes('"steps":') ? JSON.parse(detail) : {}) as {
      steps?: StepRecord[];
    };
    if (steps) return { detail: JSON.stringify(rest), steps: JSON.stringify(steps.map(withProvenEffect)) };
  } catch {
    // The record stays visible as corrupt.
  }
  return { detail, steps: '' };
}

function withProvenEffect(step: StepRecord): StepRecord {
  const isUnproven = step.failure && UNPROVEN_STATUS.test(JSON.stringify(step.result ?? {}));
  return isUnproven ? { ...step, failure: { ...step.failure!, effect: 'possible' } } : step;
}
