import type { Action, SingleAction } from './kinds.ts';

// This file imports no action kind at run time, so that the CLI can use it and still start quickly.

/** An action's steps, or the action itself. */
export function partsOf(action: Action): SingleAction[] {
  return action.type === 'steps' ? action.steps.map((step) => step.action) : [action];
}

export function runsCommand(action: Action): boolean {
  return partsOf(action).some(({ type }) => type === 'command');
}

/** The first handler that an action needs and that is not among `handlers`. */
export function missingHandler(action: Action, handlers: string[]): string | undefined {
  for (const part of partsOf(action))
    if (part.type === 'handler' && !handlers.includes(part.handler)) return part.handler;
  return undefined;
}

/** An action in one line. */
export function summarize(action: Action): string {
  switch (action.type) {
    case 'http':
      return `${action.method} ${action.url}`;
    case 'command':
      return [action.command].flat().join(' ');
    case 'steps':
      return action.steps.map(({ name }) => name).join(' → ');
    default: {
      const { sql, subject, queue, handler } = action as Record<string, string | undefined>;
      return `${action.type}: ${sql ?? subject ?? queue ?? handler ?? ''}`;
    }
  }
}

export function awaitsCallback(action: Action): action is Extract<Action, { type: 'http' }> {
  return action.type === 'http' && action.completion === 'callback';
}
