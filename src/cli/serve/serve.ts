import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { relative } from 'node:path';
import { ADDRESS_PATIENCE } from '../../actions/network.ts';
import { FIELD_DEFAULTS } from '../../model/schedule.ts';
import { generateToken } from '../../model/token-secret.ts';
import { Runtime } from '../../runtime.ts';
import { CHECKOUT_DATA_DIR, defaultDataDir, readEntry, removeEntry, writeEntry } from '../data-dir.ts';
import { openLog } from '../log.ts';
import { programName, shellWord } from '../terminal.ts';
import { applyFile } from './apply-file.ts';
import { Listener } from './listen.ts';
import type { FileOptions, ServedFile } from './read-file.ts';
import { settingsFrom } from './settings.ts';
import { handleSignals } from './signals.ts';

export interface ServeOptions extends Pick<FileOptions, 'source' | 'dialect' | 'system'> {
  host: string;
  port: number;
  dataDir: string;
  logLevel: string;
  allowCommands?: boolean;
  redis?: string;
}

export async function serve(path: string | undefined, options: ServeOptions): Promise<void> {
  const { host, port, logLevel, allowCommands, source, dialect, system, ...rest } = options;
  const { dataDir } = options;
  const { oidc, ...settings } = settingsFrom(rest);
  const fileOptions = {
    source,
    dialect,
    system,
    isShared: options.redis !== undefined,
    pool: poolOf(settings.pools),
  };
  const read = async (): Promise<ServedFile> =>
    (await import('./read-file.ts')).readServedFile(path!, fileOptions);
  const file = path === undefined ? undefined : await read();
  // For clients with no option for this timeout. Only `serve` sets it: the library must not change global defaults.
  setDefaultAutoSelectFamilyAttemptTimeout(ADDRESS_PATIENCE);
  const log = await openLog(logLevel);
  const listener = await Listener.open(host, port);
  const { url } = listener;
  let runtime: Runtime | undefined;
  try {
    const alerts = { ...settings.alerts, publicUrl: settings.alerts.publicUrl ?? url };
    const onMigration = (progress: string): void => void (listener.progress = progress);
    runtime = await Runtime.open({ ...settings, alerts, log, env: process.env, fire: true, onMigration });
    const { engine } = runtime;
    const token = process.env.CRONCE_TOKEN?.trim() || (await localToken(dataDir));
    const { app, services } = runtime.web({
      token,
      oidc,
      publicUrl: settings.alerts.publicUrl,
      allowCommands: allowCommands || listener.onLoopback,
    });
    if (file) await applyFile(engine, file);
    const reload = async (): Promise<void> => applyFile(engine, await read());
    const stopping = handleSignals(engine, file && path !== '-' ? reload : undefined);
    await runtime.start();
    listener.answerWith(app);
    // Errors are ignored. With an outside Redis and a given token, the folder is not needed and may be read-only.
    await writeEntry(dataDir, 'url', url).catch(() => {});

    // Print a sign-in link only on a terminal, because anybody who reads a log could use it.
    const signIn = process.stdout.isTTY && (await services.passes.link(token).catch(() => ''));
    log.info({ url, instance: engine.context.id }, `cronce is serving at ${url}`);

    if (engine.server.durability === 'snapshots')
      log.warn(
        'Redis has no append-only log, so its restart forgets changes, pauses and records; turn on appendonly',
      );
    for (const hint of hints(dataDir, signIn && `${url}/${signIn}`, file?.schedules.at(-1)?.name))
      log.info(hint);
    await stopping;
  } finally {
    await runtime?.close();
    listener.close();
    if ((await readEntry(dataDir, 'url').catch(() => {})) === url) await removeEntry(dataDir, 'url');
  }
  log.info('stopped');
}

async function localToken(dataDir: string): Promise<string> {
  const stored = await readEntry(dataDir, 'token');
  if (stored) return stored;
  const token = generateToken();
  await writeEntry(dataDir, 'token', token);
  return token;
}

/** A crontab's jobs go into the first pool. The default pool is left out, so that job names match `import`'s. */
function poolOf([first]: string[]): string | undefined {
  return first === FIELD_DEFAULTS.pool ? undefined : first;
}

function hints(dataDir: string, link: string | false, name = 'NAME'): string[] {
  const foundByItself = [defaultDataDir(), CHECKOUT_DATA_DIR].some(
    (folder) => relative(folder, dataDir) === '',
  );
  const cronce = programName();
  const where = foundByItself ? '' : ` --data-dir ${shellWord(dataDir)}`;
  return [
    `dashboard:  ${link || `${cronce} dashboard${where}`}`,
    `history:    ${cronce} history${where}`,
    `manual run: ${cronce} run ${name} --wait${where}`,
  ];
}
