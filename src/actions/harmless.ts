import type { Action, SingleAction } from './kinds.ts';
import { MASK } from './mask.ts';

// No pattern can find every credential, so every field is masked unless it is known to hold none.

const HARMLESS = new Set(['type', 'method', 'completion', 'mode', 'subject', 'queue', 'handler']);
const PLAIN_PATH = /^[\w./~-]+$/;

/** A copy of an action with its values masked, except for those that show its kind and where it goes. */
export function harmlessPartOf(action: Action): Action {
  if (action.type !== 'steps') return masked(action);
  return { ...action, steps: action.steps.map((step) => ({ ...step, action: masked(step.action) })) };
}

/** `field` is a path in a schedule. Any part of an action or an alert channel may hold a credential. */
export function mayHoldCredential(field: string): boolean {
  return /^(action|alerts)\b/.test(field);
}

export function originOf(url: string): string {
  const { origin = 'null', href } = URL.parse(url) ?? {};
  if (origin === 'null') return MASK;
  return href === `${origin}/` ? origin : `${origin}/${MASK}`;
}

function masked(action: SingleAction): SingleAction {
  const given = Object.entries(action).filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(given.map(([field, value]) => [field, HARMLESS.has(field) ? value : MASK])),
    ...(action.type === 'http' && { url: originOf(action.url) }),
    ...(action.type === 'command' && { command: programOf(action.command) }),
  } as SingleAction;
}

function programOf(command: string | string[]): string {
  const [first = '', ...rest] = typeof command === 'string' ? command.trim().split(/\s+/) : command;
  if (!PLAIN_PATH.test(first)) return MASK;
  return rest.length > 0 ? `${first} ${MASK}` : first;
}
