import { CHANGE_TYPES } from './schedule.ts';

export const AUDIT_TYPES = [
  ...CHANGE_TYPES,
  'ran',
  'forced',
  'cancelled',
  'acknowledged',
  'annotated',
  'catch_up_started',
  'catch_up_stopped',
  'limit_set',
  'limit_deleted',
  'calendar_set',
  'calendar_deleted',
  'token_created',
  'token_revoked',
] as const;
export type AuditType = (typeof AUDIT_TYPES)[number];

export interface FieldChange {
  /** A path such as `action.url`. */
  field: string;
  before?: unknown;
  after?: unknown;
}

/** What an entry says beyond who did what. It holds no credential. */
export interface AuditDetail {
  /** A change to an action or an alert channel lists only the names of the fields, without their values. */
  changes?: FieldChange[];
  /** The occurrence that a run stood in for, and the step that it began at. */
  for?: string;
  fromStep?: string;
  catchUp?: string;
  tag?: string;
  since?: string;
  until?: string;
  /** How many occurrences. */
  count?: number;
  role?: string;
  /** An editor token's permissions, in words. */
  permissions?: string;
  note?: string;
}

/** One thing that a person or a program did. */
export interface AuditEntry extends AuditDetail {
  at: string;
  type: AuditType;
  by: string;
  /** The name of a schedule, limit, calendar or token, or the id of an occurrence or catch-up. */
  subject: string;
  schedule?: string;
}

export function changeInWords({ field, before, after }: FieldChange): string {
  const shown = (value: unknown): string => JSON.stringify(value) ?? 'not set';
  // The versions are hashes, which tell a reader nothing.
  if (field.startsWith('calendarVersions')) return 'the days of its calendar changed';
  return before === undefined && after === undefined ? field : `${field}: ${shown(before)} → ${shown(after)}`;
}

/** An entry's detail in one line. */
export function detailInWords(entry: AuditDetail): string {
  const { changes = [], note } = entry;
  return [
    ...changes.map(changeInWords),
    ...Object.entries({
      for: entry.for,
      'from the step': entry.fromStep,
      'in the catch-up': entry.catchUp,
      tag: entry.tag,
      from: entry.since,
      until: entry.until,
      'occurrences:': entry.count,
      role: entry.role,
      with: entry.permissions,
    }).flatMap(([label, value]) => (value === undefined ? [] : `${label} ${value}`)),
    ...(note ? [`note: ${note}`] : []),
  ].join('; ');
}
