import type { Context } from 'hono';
import type { Services } from '../api/services.ts';
import type { Refusal } from '../model/refusal.ts';
import type { Caller, Role } from '../model/access.ts';

/** One request of a signed-in person. */
export interface PageRequest extends Services {
  context: Context;
  caller: Caller;
  /** The path that the dashboard is mounted at, ending in a slash. Every link is relative to it. */
  base: string;
  /** The viewer's time zone. */
  zone: string;
  now: number;
  /** The one parameter in the path. */
  param: string;
  query: Record<string, string>;
  form: Record<string, string>;
  /** Why the form or the filter that was just sent is refused. */
  refusal?: Refusal;
  may: (role: Role) => boolean;
  /** Redirects to a path in the dashboard, after a form has done its work. */
  goTo: (path: string) => Response;
}

export const schedulePath = (name: string): string => `schedules/${name}`;
export const occurrencePath = (id: string): string => `occurrences/${id}`;

export function withQuery(path: string, query: Record<string, string | undefined | null>): string {
  const text = new URLSearchParams(
    Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
  ).toString();
  return `${path || './'}${text ? `?${text}` : ''}`;
}

export async function readForm(context: Context): Promise<Record<string, string>> {
  // Browsers send a text area's line ends as CR LF.
  return Object.fromEntries(
    [...new URLSearchParams(await context.req.text())].map(([name, value]) => [
      name,
      value.replaceAll('\r\n', '\n'),
    ]),
  );
}
