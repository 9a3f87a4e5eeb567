import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Hono } from 'hono';
import { etag } from 'hono/etag';

const own = (name: string) => (): URL => new URL(`assets/${name}`, import.meta.url);

const ASSETS: Record<string, [type: string, locate: () => URL | string]> = {
  'style.css': ['text/css', own('style.css')],
  'live.js': ['text/javascript', own('live.js')],
  'icon.svg': ['image/svg+xml', own('icon.svg')],
  'idiomorph.js': [
    'text/javascript',
    (): string => createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.min.js'),
  ],
};

/** Everything that a page loads comes from this process. */
export function addAssets(app: Hono): void {
  for (const [name, [type, locate]] of Object.entries(ASSETS)) {
    app.get(`/assets/${name}`, etag(), async (context) =>
      context.body(await readFile(locate(), 'utf8'), 200, {
        'content-type': `${type}; charset=utf-8`,
        'cache-control': 'no-cache',
      }),
    );
  }
}
