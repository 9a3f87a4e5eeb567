import { STATUS_CODES } from 'node:http';
import { raw } from 'hono/html';
import type { Child } from 'hono/jsx';
import type { JSX } from 'hono/jsx/jsx-runtime';
import { pathOf } from '../base.ts';
import type { PageRequest } from '../page-request.ts';

/** JSX escapes all text, so users' text stays text. */
export type Markup = JSX.Element;

export function Document({
  base,
  title,
  zone,
  children,
}: {
  base: string;
  title: string;
  zone?: string;
  children: Child;
}): Markup {
  return (
    <>
      {raw('<!doctype html>')}
      <html lang="en" data-zone={zone}>
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{`${title} · cronce`}</title>
          <base href={base} />
          <link rel="icon" href="assets/icon.svg" />
          <link rel="stylesheet" href="assets/style.css" />
          <script defer src="assets/idiomorph.js" />
          <script type="module" src="assets/live.js" />
        </head>
        <body>{children}</body>
      </html>
    </>
  );
}

function Brand(): Markup {
  return (
    <a class="brand" href="./">
      <img src="assets/icon.svg" alt="" width="22" height="22" />
      cronce
    </a>
  );
}

interface LayoutProps {
  request: PageRequest;
  title: string;
  section?: 'overview' | 'history' | 'waiting' | 'calendars' | 'audit' | 'tokens';
  /** The page keeps itself up to date. */
  live?: boolean;
  children: Child;
}

export function Layout({
  request: { context, base, caller, zone, refusal, may },
  title,
  section,
  live,
  children,
}: LayoutProps): Markup {
  const current = (name: LayoutProps['section']): 'page' | undefined =>
    name === section ? 'page' : undefined;
  return (
    <Document base={base} title={title} zone={zone}>
      {/* With <base>, a bare fragment would lead to the overview. */}
      <a class="skip" href={`./${pathOf(context)}#content`}>
        Skip to content
      </a>
      <header class="top">
        <Brand />
        <nav aria-label="Main">
          <a href="./" aria-current={current('overview')}>
            Schedules
          </a>
          <a href="occurrences" aria-current={current('history')}>
            History
          </a>
          <a href="waiting" aria-current={current('waiting')}>
            Waiting
          </a>
          <a href="calendars" aria-current={current('calendars')}>
            Calendars
          </a>
          <a href="audit" aria-current={current('audit')}>
            Audit
          </a>
          {may('admin') && (
            <a href="tokens" aria-current={current('tokens')}>
              Tokens
            </a>
          )}
        </nav>
        {live && !refusal && (
          <button type="button" id="live" class="plain" title="Pause or resume live updates">
            Live
          </button>
        )}
        <form method="post" action="sign-out">
          <span class="quiet wide">
            {caller.name === caller.role ? caller.name : `${caller.name} (${caller.role})`}
          </span>
          <button class="plain">Sign out</button>
        </form>
      </header>
      <p id="stale" class="notice bad" role="alert" hidden />
      <main id="content">
        {refusal && (
          <p class="notice bad" role="alert" id="error">
            {asSentence(refusal.message)}
          </p>
        )}
        {children}
      </main>
    </Document>
  );
}

/** Adds a capital and a full stop. A first word that looks like a name, such as `my-job`, keeps its letter case. */
export function asSentence(message: string): string {
  return `${message.replace(/^[a-z]+[ :]/, (word) => word[0]!.toUpperCase() + word.slice(1))}.`;
}

export function ErrorPage({
  base,
  status,
  message,
}: {
  base: string;
  status: number;
  message: string;
}): Markup {
  const title = STATUS_CODES[status] ?? 'Error';
  return (
    <Document base={base} title={title}>
      <header class="top">
        <Brand />
      </header>
      <main class="narrow">
        <h1>{title}</h1>
        <p class="notice bad" id="error">
          {asSentence(message)}
        </p>
        <p>
          <a href="./">Go to the schedules</a>
        </p>
      </main>
    </Document>
  );
}

export function Empty({ children }: { children: Child }): Markup {
  return <p class="empty">{children}</p>;
}

/** Labelled facts; those with no value are left out. */
export function Facts({ of }: { of: Record<string, Child> }): Markup {
  return (
    <dl class="facts">
      {Object.entries(of).map(
        ([label, value]) =>
          value && (
            <div>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Pager({ first, next }: { first: string | false; next: string | false }): Markup {
  return (
    <p class="pager">
      {first && <a href={first}>← First page</a>}
      {next && (
        <a href={next} rel="next">
          Next page →
        </a>
      )}
    </p>
  );
}

export function Headings({ names, actions }: { names: string[]; actions?: boolean }): Markup {
  return (
    <thead>
      <tr>
        {names.map((name) => (
          <th>{name}</th>
        ))}
        {actions && (
          <th>
            <span class="unseen">Actions</span>
          </th>
        )}
      </tr>
    </thead>
  );
}
