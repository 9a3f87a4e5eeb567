import type { Occurrence } from '../../model/occurrence.ts';
import { occurrences, standingOf } from '../../model/words.ts';
import { took } from './occurrence.ts';
import { type Cell, printTable, state } from './print.ts';

export function printHistory(records: Occurrence[]): void {
  printTable(['ID', 'OUTCOME', 'TOOK', 'CLASS', 'EFFECT', 'DETAIL'], records.map(rowOf));
}

function rowOf(occurrence: Occurrence): Cell[] {
  const { id, outcome, failure, count, through, requestedBy, requestedAt, forced, note } = occurrence;
  const details = [
    through && `${occurrences(count)} through ${through}`,
    requestedBy &&
      `${forced ? 'forced ' : ''}by ${requestedBy} at ${requestedAt}${occurrence.for ? ` for ${occurrence.for}` : ''}`,
    failure?.reason,
    standingOf(occurrence),
    note && `note: ${note.text}`,
  ];
  return [
    id,
    state(outcome),
    took(occurrence),
    failure?.class ?? '',
    failure?.effect ?? '',
    details.filter(Boolean).join('; '),
  ];
}
