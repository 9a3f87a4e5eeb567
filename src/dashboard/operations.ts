import { occurrencePath, schedulePath, type Visit } from './visit.ts';

// What the pages' buttons do. Each ends on the page that shows the result.

export async function run({ control, target, form, caller, goTo }: Visit): Promise<Response> {
  const request = {
    for: form.for || undefined,
    fromStep: form.fromStep || undefined,
    force: form.force === 'on',
  };
  // The key was made with the form, so a double click or a resent form is one run.
  const { id } = await control.occurrences.run(target, request, {
    by: caller.name,
    key: form.key || undefined,
  });
  return goTo(occurrencePath(id));
}

export async function pause({ control, target, form, caller, goTo }: Visit): Promise<Response> {
  await control.schedules.pause(
    target,
    { until: form.until?.trim() || undefined, note: form.note?.trim() || undefined },
    caller.name,
  );
  return goTo(schedulePath(target));
}

export async function resume({ control, target, caller, goTo }: Visit): Promise<Response> {
  await control.schedules.resume(target, {}, caller.name);
  return goTo(schedulePath(target));
}

export async function remove({ control, target, caller, goTo }: Visit): Promise<Response> {
  await control.schedules.remove(target, caller.name);
  return goTo('');
}

export async function cancel({ control, target, caller, goTo }: Visit): Promise<Response> {
  return goTo(occurrencePath((await control.occurrences.cancel(target, caller.name)).id));
}

export async function note({ control, target, form, caller, goTo }: Visit): Promise<Response> {
  return goTo(occurrencePath((await control.occurrences.note(target, { note: form.note }, caller.name)).id));
}
