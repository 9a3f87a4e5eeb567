import type { Occurrence } from '../../model/occurrence.ts';
import { durationOf, resolutionInWords } from '../../model/words.ts';
import type { OccurrenceQuery } from '../../scheduler/control/requests.ts';
import { connect, gatherRows, type ListOptions } from '../connect.ts';
import { printHistory } from '../output/history.ts';
import { printCsv, printJson, remark } from '../output/print.ts';
import { spanFrom } from '../span.ts';

const COLUMNS =
  `id schedule trigger scheduledFor through count startedAt finishedAt durationMs outcome class code effect
  reason requestedBy for note forced unresolved resolution`.split(/\s+/);

export async function history(
  schedule: string | undefined,
  options: ListOptions & OccurrenceQuery,
): Promise<void> {
  const { tag, outcome, effect, trigger, unresolved, json, csv } = options;
  const client = await connect(options);
  const query = {
    schedule,
    tag,
    outcome,
    class: options.class,
    effect,
    trigger,
    unresolved,
    ...spanFrom(options),
  };
  const { items, more } = await gatherRows((page) => client.history({ ...query, ...page }), options);
  if (items.length === 0 && schedule) await client.changes(schedule, { limit: 1 });

  if (json) printJson(items);
  else if (csv) printCsv((await import('../../api/csv.ts')).toCsv(items.map(csvRowOf), COLUMNS));
  else if (items.length > 0) printHistory(items);
  else remark(unresolved ? 'Nothing that matches is unresolved.' : 'No occurrence matches.');
  if (more) remark('There are more; add --all, or raise --limit.');
}

function csvRowOf(occurrence: Occurrence): object {
  const { failure, note, resolution } = occurrence;
  return {
    ...occurrence,
    ...failure,
    durationMs: durationOf(occurrence),
    note: note?.text,
    resolution: resolution && resolutionInWords(resolution),
  };
}
