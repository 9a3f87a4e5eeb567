/** Where the crons differ in how they read a crontab. */
export interface Dialect {
  /** For messages. */
  title: string;
  /** The PATH that a job gets unless the crontab sets one. Absent if jobs inherit the daemon's PATH. */
  path?: string;
  /** An unescaped % ends the command, and begins its input. */
  cutsAtPercent: boolean;
  /** `\\` in a command becomes one backslash. */
  joinsBackslashes?: boolean;
  hasCronTz?: boolean;
  hasRandomDelay?: boolean;
  /** The options that may stand before a command. */
  flags?: string;
  /** The day of the month and of the week are joined by OR, even if one starts with `*`. */
  eitherDay?: boolean;
  /** This cron does not start a job while its previous run is still going. */
  skipsOverlap?: boolean;
  /** If set, this cron ignores all other variables. */
  variables?: string[];
}

export const DIALECTS = {
  debian: { title: 'Debian', path: '/usr/bin:/bin', cutsAtPercent: true, joinsBackslashes: true },
  cronie: {
    title: 'cronie',
    path: '/usr/bin:/bin:/usr/sbin:/sbin',
    cutsAtPercent: true,
    hasCronTz: true,
    hasRandomDelay: true,
    flags: 'n',
  },
  freebsd: {
    title: 'FreeBSD',
    path: '/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin',
    cutsAtPercent: true,
    joinsBackslashes: true,
    flags: 'nq',
  },
  openbsd: {
    title: 'OpenBSD',
    path: '/usr/bin:/bin:/usr/sbin:/sbin:/usr/X11R6/bin:/usr/local/bin:/usr/local/sbin',
    cutsAtPercent: true,
    flags: 'nqs',
  },
  netbsd: {
    title: 'NetBSD',
    path: '/usr/bin:/bin:/usr/pkg/bin:/usr/local/bin',
    cutsAtPercent: true,
    hasCronTz: true,
    flags: 'nqs',
  },
  busybox: {
    title: 'BusyBox',
    cutsAtPercent: false,
    eitherDay: true,
    skipsOverlap: true,
    variables: ['MAILTO', 'SHELL', 'PATH'],
  },
  supercronic: {
    title: 'supercronic',
    cutsAtPercent: false,
    hasCronTz: true,
    eitherDay: true,
    skipsOverlap: true,
  },
} satisfies Record<string, Dialect>;

export type DialectName = keyof typeof DIALECTS;
export const DIALECT_NAMES = Object.keys(DIALECTS);

/** If no dialect is named, a crontab is read as Debian's, plus the syntax that only other crons have. */
export function dialectOf(name: DialectName | undefined): Dialect {
  return name ? DIALECTS[name] : { ...DIALECTS.debian, hasCronTz: true, hasRandomDelay: true, flags: 'nqs' };
}

/** Lists the titles of the dialects that pass `test`, as in "cronie and NetBSD". */
export function those(test: (dialect: Dialect) => unknown): string {
  const titles = Object.values<Dialect>(DIALECTS)
    .filter(test)
    .map(({ title }) => title);
  return new Intl.ListFormat('en-GB').format(titles);
}
