import type { Action } from './kinds.ts';

/** An action in one line. It loads nothing, so that the CLI can use it and stay quick. */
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
