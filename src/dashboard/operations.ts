import { occurrencePath, type PageRequest, schedulePath } from './page-request.ts';

// What the pages' buttons do. Each ends on the page that shows the result.

export async function run({ control, param, form, caller, goTo }: PageRequest): Promise<Response> {
  const asked = {
    for: form.for || undefined,
    fromStep: form.fromStep || undefined,
    force: form.force === 'on',
    ignoreAfter: form.ignoreAfter === 'on',
    seen: form.seen || undefined,
    note: form.note?.trim() || undefined,
  };
  // The key was made with the form, so a double click or a resent form is one run.
  const { id } = await control.occurrences.run(param, asked, caller, form.key || undefined);
  return goTo(occurrencePath(id));
}

export async function remove({ control, param, caller, goTo }: PageRequest): Promise<Response> {
  await control.schedules.remove(param, caller);
  return goTo(schedulePath(param));
}

export async function cancel({ control, param, caller, goTo }: PageRequest): Promise<Response> {
  return goTo(occurrencePath((await control.occurrences.cancel(param, caller)).id));
}

export async function note({ control, param, form, caller, goTo }: PageRequest): Promise<Response> {
  const asked = { note: form.note?.trim(), seen: form.seen || null };
  return goTo(occurrencePath((await control.occurrences.note(param, asked, caller)).id));
}

export async function ack({ control, param, form, caller, goTo }: PageRequest): Promise<Response> {
  const asked = { note: form.why?.trim() || undefined };
  return goTo(occurrencePath((await control.occurrences.ack(param, asked, caller)).id));
}

export async function rewind({ control, caller, goTo }: PageRequest): Promise<Response> {
  await control.rewind({}, caller);
  return goTo('');
}
