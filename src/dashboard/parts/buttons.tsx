import { randomUUID } from 'node:crypto';
import type { Child } from 'hono/jsx';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { occurrencePath, type PageRequest, schedulePath, withQuery } from '../page-request.ts';
import { Field } from './fields.tsx';
import type { Markup } from './layout.tsx';

interface AskProps {
  id: string;
  label: string;
  title: string;
  action: string;
  confirm: string;
  danger?: boolean;
  children: Child;
}

/** A button that opens a small form. Live updates leave an open one alone. */
export function Ask({ id, label, title, action, confirm, danger, children }: AskProps): Markup {
  return (
    <>
      <button type="button" popovertarget={id} aria-label={title}>
        {label}
      </button>
      <form id={id} popover="auto" method="post" action={action} class="card">
        <h2>{title}</h2>
        {children}
        <p class="actions">
          <button class={danger ? 'danger' : 'primary'}>{confirm}</button>
          <button type="button" popovertarget={id} popovertargetaction="hide">
            Go back
          </button>
        </p>
      </form>
    </>
  );
}

export function RunKey(): Markup {
  return <input type="hidden" name="key" value={randomUUID()} />;
}

/** Times are read in the zone that their label names. */
export function PauseFields({
  request,
  form,
}: {
  request: Pick<PageRequest, 'form' | 'query' | 'refusal' | 'zone'>;
  form?: string;
}): Markup {
  const zone = request.form.timezone ?? request.zone;
  return (
    <>
      <p>
        Occurrences are recorded as skipped. They run later only if you ask a catch-up for the paused ones.
      </p>
      <Field request={request} form={form} name="note" label="Why" input={{ maxlength: 1000 }} />
      <Field
        request={request}
        form={form}
        name="from"
        label={`From (${zone})`}
        hint="A time such as 2027-12-24 18:00, or a delay such as 2h. Leave it empty to pause now"
      />
      <Field
        request={request}
        form={form}
        name="until"
        label={`Until (${zone})`}
        hint="A time such as 2027-12-27 09:00, or a length such as 2h. Leave it empty to pause until somebody resumes"
      />
      <input type="hidden" name="timezone" value={zone} />
    </>
  );
}

export function RunAndPause({
  request,
  schedule: { name, paused, unresolved },
}: {
  request: PageRequest;
  schedule: ScheduleView;
}): Markup {
  const path = schedulePath(name);
  return (
    <>
      <Ask
        id={`run-${name}`}
        label="Run now"
        title={`Run ${name} now`}
        action={`${path}/run`}
        confirm="Run it"
      >
        <p>
          This is one extra run. It does not move the schedule, or stand in for an occurrence that failed.
        </p>
        {unresolved > 0 && (
          <p>
            To make up for what is unresolved,{' '}
            <a href={withQuery('catch-up', { schedule: name })}>catch up</a> instead.
          </p>
        )}
        <RunKey />
      </Ask>
      {paused ? (
        <form method="post" action={`${path}/resume`}>
          <button aria-label={`Resume ${name}`}>Resume</button>
        </form>
      ) : (
        <Ask
          id={`pause-${name}`}
          label="Pause"
          title={`Pause ${name}`}
          action={`${path}/pause`}
          confirm="Pause it"
        >
          <PauseFields request={{ zone: request.zone, form: {}, query: {} }} form={`pause-${name}-`} />
        </Ask>
      )}
    </>
  );
}

export function Delete({ schedule: { name, source } }: { schedule: ScheduleView }): Markup {
  return (
    <Ask
      id="delete"
      label="Delete"
      title={`Delete ${name}`}
      action={`${schedulePath(name)}/delete`}
      confirm="Delete it"
      danger
    >
      <p>It stops firing. Its history stays until retention ends.</p>
      {source !== DEFAULT_SOURCE && (
        <p class="notice warn">
          This schedule comes from {source}. Remove it there too, or it returns when that source is next
          applied or served.
        </p>
      )}
    </Ask>
  );
}

export function Acknowledge({ id, what }: { id: string; what: string }): Markup {
  return (
    <Ask
      id={`ack-${id}`}
      label="Acknowledge"
      title={`Acknowledge ${what}`}
      action={`${occurrencePath(id)}/ack`}
      confirm="Acknowledge it"
    >
      <p>It is not run. It stops counting as unresolved, and catch-ups and reminders leave it out.</p>
      <label>
        Why
        <input name="why" maxlength={1000} />
      </label>
    </Ask>
  );
}

/** Leads to the two ways of dealing with the unresolved occurrences that match. */
export function RecoveryLinks({ filters }: { filters: Record<string, string | undefined> }): Markup {
  const { schedule, tag, since, until, zone } = filters;
  return (
    <span class="actions">
      <a class="button primary" href={withQuery('catch-up', { schedule, tag, since, until, zone })}>
        Catch up…
      </a>
      <a class="button" href={withQuery('ack', filters)}>
        Acknowledge…
      </a>
    </span>
  );
}
