import type { Child } from 'hono/jsx';
import { toIso } from '../../model/iso.ts';
import { inField, Refusal } from '../../model/refusal.ts';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import { timezoneField } from '../../scheduler/timing-fields.ts';
import { parseInstant } from '../../timing/instant.ts';
import type { PageRequest } from '../page-request.ts';
import type { Markup } from './layout.tsx';

interface FieldProps {
  request: Pick<PageRequest, 'form' | 'query' | 'refusal'>;
  name: string;
  label: Child;
  hint?: string;
  /** What it holds until something has been typed. */
  value?: string | number;
  /** Makes it a list to choose from. */
  choices?: readonly string[];
  /** The label of a choice that leaves it empty. */
  unset?: string;
  class?: string;
  /** Makes it a text of several lines. */
  lines?: boolean;
  /** A prefix for the input's id, for pages that have several fields with one name. */
  form?: string;
  input?: object;
}

/** An input that keeps what was typed, and has any mistake in it explained beside it. */
export function Field({
  request,
  name,
  label,
  hint,
  choices,
  unset,
  lines,
  form = '',
  input,
  ...props
}: FieldProps): Markup {
  const value = request.form[name] ?? props.value ?? request.query[name];
  const error = request.refusal?.errors.find(({ field }) => field.split('[')[0] === name)?.message;
  const id = `${form}field-${name}`;
  const attributes = {
    id,
    name,
    'aria-invalid': error && 'true',
    'aria-describedby': (error ?? hint) && `${id}-help`,
    autofocus: error !== undefined,
  };
  return (
    <div class={`field ${props.class ?? ''}`.trim()}>
      <label for={id}>{label}</label>
      {choices ? (
        <select {...attributes}>
          {unset && <option value="">{unset}</option>}
          {[...new Set([...choices, ...(value ? [String(value)] : [])])].map((word) => (
            <option value={word} selected={value === word}>
              {word}
            </option>
          ))}
        </select>
      ) : lines ? (
        <textarea {...attributes} rows={3} {...input}>
          {/* A browser drops a text area's first line end. */}
          {`\n${value ?? ''}`}
        </textarea>
      ) : (
        <input {...attributes} {...input} value={value} />
      )}
      {(error ?? hint) && (
        <small id={`${id}-help`} class={error && 'error'}>
          {error ?? hint}
        </small>
      )}
    </div>
  );
}

/** An editor's first source is filled in. */
export function SourceField({ request }: { request: PageRequest }): Markup {
  const value = request.caller.permissions?.sources[0];
  return (
    <Field
      request={request}
      name="source"
      label="Source"
      value={value}
      hint="The team or the file that owns it"
      input={{ placeholder: DEFAULT_SOURCE }}
    />
  );
}

export function Hidden({ values }: { values: Record<string, string | undefined> }): Markup {
  return (
    <>
      {Object.entries(values).map(
        ([name, value]) => value && <input type="hidden" name={name} value={value} />,
      )}
    </>
  );
}

/** Runs a page's filtered query. If a filter is refused, the page shows the refusal and this returns undefined. */
export async function unlessMistaken<Result>(
  request: PageRequest,
  read: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'unavailable') throw error;
    request.refusal = error;
    request.context.status(400);
    return undefined;
  }
}

/** The time zone of the dates in a URL. The zone is in the URL too, so that a link means the same to every reader. */
function zoneOfDates({ query, zone }: PageRequest): string {
  return timezoneField.safeParse(query.zone).data ?? zone;
}

export function DateFields({ request }: { request: PageRequest }): Markup {
  const zone = zoneOfDates(request);
  return (
    <>
      {['since', 'until'].map((name) => (
        <Field
          request={request}
          name={name}
          label={`${name} (${zone})`}
          input={{ type: /^(\d{4}-\d\d-\d\d)?$/.test(request.query[name] ?? '') ? 'date' : 'text' }}
        />
      ))}
      <input type="hidden" name="zone" value={zone} />
    </>
  );
}

/** What `DateFields` hold, as instants. */
export function datesIn(request: PageRequest): { since?: string; until?: string } {
  const read = (name: string, edge: 'start' | 'end'): string | undefined => {
    const text = request.query[name];
    return text && inField(name, () => toIso(parseInstant(text, zoneOfDates(request), edge)));
  };
  return { since: read('since', 'start'), until: read('until', 'end') };
}

/** Some of the URL's parameters, with the zone of any dates among them. */
export function filtersIn(request: PageRequest, names: string[]): Record<string, string | undefined> {
  const filters = Object.fromEntries(names.map((name) => [name, request.query[name]]));
  return { ...filters, zone: (filters.since ?? filters.until) && zoneOfDates(request) };
}
