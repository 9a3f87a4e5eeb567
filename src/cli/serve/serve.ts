import { join } from 'node:path';
import type { Logger } from 'pino';
import { createApi } from '../../api/api.ts';
import { generateToken } from '../../api/tokens.ts';
import { examine } from '../../model/check.ts';
import { SECOND } from '../../model/duration.ts';
import { Refusal } from '../../model/refusal.ts';
import { Engine } from '../../scheduler/engine.ts';
import { type Settings, settingsSchema } from '../../scheduler/options.ts';
import { readEntry, writeEntry } from '../data-dir.ts';
import { openLog } from '../log.ts';
import { readScheduleFile } from '../schedule-file/read.ts';
import { shellWord } from '../terminal.ts';
import { applyFile } from './apply-file.ts';
import type { ServeOptions } from './command.ts';
import { Listener } from './listen.ts';

export async function serve(path: string | undefined, options: ServeOptions): Promise<void> {
  const { host, port, logLevel, allowCommands, ...rest } = options;
  const settings = checkSettings(rest);
  const file = path === undefined ? undefined : await readScheduleFile(path);
  const log = await openLog(logLevel);
  const listener = await Listener.open(host, port);
  let engine: Engine | undefined;
  try {
    engine = await Engine.open({ ...settings, log, env: process.env, fire: true });
    const token = process.env.CRONCE_TOKEN?.trim() || (await localToken(options.dataDir));
    const api = createApi(
      engine.control,
      { token, allowCommands: allowCommands || listener.onLoopback },
      log,
    );
    if (file) await applyFile(engine.control.store, file, settings.pools, log);
    const stopping = stopSignal(engine, log);
    await engine.start();
    listener.answerWith(api);
    log.info({ url: listener.url, instance: engine.id }, `cronce is serving at ${listener.url}`);
    for (const hint of hints(listener.url, options.dataDir, file?.schedules[0]?.name)) log.info(hint);
    await stopping;
  } finally {
    await engine?.close();
    listener.close();
  }
  log.info('stopped');
}

function checkSettings(given: object): Settings {
  const { data, problems } = examine(settingsSchema, given);
  if (data) return data;
  const flagOf = (key: PropertyKey): string =>
    `--${String(key).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  throw new Refusal(
    'invalid',
    problems.map(({ path, message }) => `${flagOf(path[0]!)}: ${message}`).join('\n'),
  );
}

async function localToken(dataDir: string): Promise<string> {
  const stored = await readEntry(dataDir, 'token');
  if (stored) return stored;
  const token = generateToken();
  await writeEntry(dataDir, 'token', token);
  return token;
}

/** Resolves at the first request to stop. A later one cancels what is running. */
function stopSignal(engine: Engine, log: Logger): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const onSignal = (): void => {
      // Under npm one Ctrl-C arrives twice.
      if (firstAt !== undefined) return performance.now() - firstAt > SECOND ? engine.hurry() : undefined;
      firstAt = performance.now();
      log.info('stopping: running actions may finish; signal again to cancel them');
      resolve();
    };
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, onSignal);
  });
}

function hints(url: string, dataDir: string, name = 'NAME'): string[] {
  const token = process.env.CRONCE_TOKEN ? '$CRONCE_TOKEN' : `$(cat ${shellWord(join(dataDir, 'token'))})`;
  const curl = `curl -H "Authorization: Bearer ${token}"`;
  return [
    `history:    ${curl} ${url}/v1/occurrences`,
    `manual run: ${curl} -X POST ${url}/v1/schedules/${name}/run`,
  ];
}
