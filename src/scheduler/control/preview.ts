import { check } from '../../model/check.ts';
import { inField } from '../../model/refusal.ts';
import type { Store } from '../../store/store.ts';
import { parseInstant } from '../../timing/instant.ts';
import { type Preview, previewOf } from '../../timing/preview.ts';
import { timingSchema } from '../timing-fields.ts';
import { CalendarBook } from './calendar-book.ts';
import { previewRequest } from './requests.ts';

export async function preview(store: Store, input: unknown): Promise<Preview> {
  const { after, count, ...given } = check(previewRequest, input);
  const fields = check(timingSchema, given);
  const from =
    after === undefined ? store.clock.now() : inField('after', () => parseInstant(after, fields.timezone));
  return previewOf((await CalendarBook.for(store, [fields])).pin(fields, 'calendar'), from, count);
}
