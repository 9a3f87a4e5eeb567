import { mayEdit } from '../../model/access.ts';
import { BUILT_IN_CALENDARS, type CalendarDefinition, type CalendarView } from '../../model/calendar.ts';
import { Refusal } from '../../model/refusal.ts';
import { DEFAULT_SOURCE, listOf } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { type PageRequest, withQuery } from '../page-request.ts';
import { Field, Hidden, SourceField } from '../parts/fields.tsx';
import { Empty, Headings, Layout, type Markup, Pager } from '../parts/layout.tsx';

export async function calendarsPage(request: PageRequest): Promise<Markup> {
  const { control, query, may } = request;
  const { items, nextCursor } = await control.calendars.list({ cursor: query.cursor });
  const edited = query.edit === undefined ? undefined : await control.calendars.get(query.edit);

  return (
    <Layout request={request} title="Calendars" section="calendars">
      <h1>Calendars</h1>
      <section class="card">
        {items.length === 0 ? (
          <Empty>You have none of your own. A calendar says which days are open for business.</Empty>
        ) : (
          <table>
            <Headings names={['Name', 'Includes', 'Closed days', 'Through', 'Schedules']} />
            <tbody>
              {items.map(({ name, source, include, closed = [], through, schedules }) => (
                <tr>
                  <td class="name">
                    {mayEdit(request.caller, source) ? (
                      <a href={`${withQuery('calendars', { edit: name })}#calendar`}>{name}</a>
                    ) : (
                      name
                    )}
                    <small>from {source}</small>
                  </td>
                  <td>{listOf(include).join(', ')}</td>
                  <td class="figure" data-label="Closed days">
                    {amount(closed.length)}
                  </td>
                  <td class="figure" data-label="Through">
                    {through ?? 'no end'}
                  </td>
                  <td class="figure" data-label="Schedules">
                    {amount(schedules)}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
        <Pager
          first={query.cursor !== undefined && 'calendars'}
          next={nextCursor !== null && withQuery('calendars', { cursor: nextCursor })}
        />
        <p class="quiet">Built in: {BUILT_IN_CALENDARS.join(', ')}.</p>
      </section>
      {may('editor') && <Form request={request} edited={edited} />}
    </Layout>
  );
}

function Form({ request, edited }: { request: PageRequest; edited?: CalendarView }): Markup {
  const {
    name,
    version,
    source = DEFAULT_SOURCE,
    include,
    weekend,
    closed = [],
    open = [],
    through,
  } = edited ?? {};
  const lines = closed.map((day) =>
    typeof day === 'string' ? day : `${day.date} ${day.name.replace(/\s+/g, ' ')}`,
  );
  return (
    <form
      method="post"
      action={withQuery('calendars', { edit: name })}
      class="card stack"
      id="calendar"
      autocomplete="off"
    >
      <h2>{name ? `Change ${name}` : 'Define a calendar'}</h2>
      {source !== DEFAULT_SOURCE && (
        <p class="notice warn">
          This calendar comes from {source}. Applying that again will undo what you change here.
        </p>
      )}
      <Hidden values={{ version }} />
      <Field
        request={request}
        name="name"
        label="Name"
        value={name}
        input={{ required: true, readonly: name !== undefined }}
      />
      {!name && <SourceField request={request} />}
      <Field
        request={request}
        name="include"
        label="Includes"
        value={listOf(include).join(' ')}
        hint="Other calendars, such as gb-eng target"
      />
      <Field
        request={request}
        name="weekend"
        label="Weekend"
        value={weekend && (weekend.join(' ') || 'none')}
        hint="Such as FRI SAT, or none. The default is SAT SUN, or the weekend of the calendars that it includes"
      />
      <Field
        request={request}
        name="closed"
        label="Closed days"
        value={lines.join('\n')}
        lines
        hint="One on each line, with a name if you like: 2027-06-04 Office move"
      />
      <Field
        request={request}
        name="open"
        label="Open days"
        value={open.join('\n')}
        lines
        hint="These are open, whatever else closes them"
      />
      <Field
        request={request}
        name="through"
        label="Through"
        value={through}
        hint="The last day that it covers. Later occurrences are missed"
      />
      <p class="actions">
        <button class="primary">Save</button>
        {name && (
          <button name="delete" value="yes" class="danger">
            Delete
          </button>
        )}
      </p>
    </form>
  );
}

export async function saveCalendar({ control, form, caller, goTo }: PageRequest): Promise<Response> {
  const name = form.name?.trim() ?? '';
  const stored = await control.calendars.get(name).catch(() => undefined);
  if (stored && stored.version !== form.version)
    throw new Refusal(
      'conflict',
      `${stored.updatedBy} has ${form.version ? 'changed this calendar since you opened it; save again to replace that' : 'already defined a calendar of that name'}`,
    );
  await (form.delete
    ? control.calendars.remove(name, caller)
    : control.calendars.put(
        name,
        { ...calendarFrom(form), source: form.source?.trim() || undefined },
        caller,
      ));
  return goTo('calendars');
}

function calendarFrom(form: Record<string, string>): CalendarDefinition {
  const listIn = (field: string, separator: RegExp): string[] | undefined => {
    const items = (form[field] ?? '')
      .split(separator)
      .map((item) => item.trim())
      .filter(Boolean);
    return items.length > 0 ? items : undefined;
  };
  const words = /[\s,]+/;
  return {
    include: listIn('include', words),
    weekend: listIn('weekend', words)?.filter((day) => !/^none$/i.test(day)) as CalendarDefinition['weekend'],
    closed: listIn('closed', /\n|,(?= *\d{4})/)?.map((line) => {
      const [, date = '', name] = /^(\S+)\s*(.*)$/.exec(line)!;
      return name ? { date, name } : date;
    }),
    open: listIn('open', words),
    through: form.through?.trim() || undefined,
  };
}
