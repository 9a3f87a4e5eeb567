import { z } from 'zod';
import type { AuditDetail, AuditEntry, AuditType } from '../../model/audit.ts';
import { toIso } from '../../model/iso.ts';
import { scheduleOf } from '../../model/occurrence-id.ts';
import { AUDIT } from './lines.ts';

/** An entry as scripts take it: every field of its line except the time. */
export const encodedEntry = z.object({
  type: z.string(),
  schedule: z.string(),
  subject: z.string(),
  by: z.string(),
  detail: z.string(),
});

export type EncodedEntry = z.infer<typeof encodedEntry>;

/** For something that was done to a schedule or an occurrence. */
export function entryOn(nameOrId: string, type: AuditType, by: string, detail?: AuditDetail): EncodedEntry {
  const schedule = scheduleOf(nameOrId);
  return { ...entryFor(nameOrId.slice(schedule.length), type, by, detail), schedule };
}

/** For anything else. */
export function entryFor(
  subject: string,
  type: AuditType,
  by: string,
  detail: AuditDetail = {},
): EncodedEntry {
  const json = JSON.stringify(detail);
  return { type, schedule: '', subject, by: JSON.stringify(by), detail: json === '{}' ? '' : json };
}

export function decodeEntry(line: string): AuditEntry {
  const { at, type, schedule, subject, by, detail } = AUDIT.parse(line)!;
  return {
    at: toIso(at),
    type: type as AuditType,
    by: JSON.parse(by) as string,
    subject: subject === '' || subject.startsWith('@') ? schedule + subject : subject,
    schedule: schedule || undefined,
    ...(detail && (JSON.parse(detail) as AuditDetail)),
  };
}
