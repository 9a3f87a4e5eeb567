import { once } from 'node:events';
import { createServer } from 'node:http';
import middie from '@fastify/middie';
import { NestFactory } from '@nestjs/core';
import express from 'express';
import Fastify from 'fastify';
import { expect } from 'vitest';
import { createClient, createScheduler } from '../../dist/index.js';
import { openPage, press, sees } from '../dashboard/support.ts';
import { startBrowser } from '../support/browser.ts';
import { http, NEVER, TOKEN } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';

const shared = fileScope();
const [redis, browser] = await Promise.all([startRedis(shared), startBrowser(shared)]);
const token = TOKEN;

const listen = async (app) => {
  const server = createServer(app).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server;
};

/** Each has the line that docs/library.md gives, and returns its listening server. */
const HOSTS = {
  Express: (scheduler) => listen(express().use('/cron', scheduler.middleware({ token }))),
  'Express, after its body parsers': (scheduler) =>
    listen(express().use(express.json(), express.urlencoded()).use('/cron', scheduler.middleware({ token }))),
  async Fastify(scheduler) {
    const app = Fastify();
    (await app.register(middie)).use('/cron', scheduler.middleware({ token }));
    await app.listen({ port: 0, host: '127.0.0.1' });
    return app.server;
  },
  async NestJS(scheduler) {
    const app = await NestFactory.create(class AppModule {}, { logger: false });
    app.use('/cron', scheduler.middleware({ token }));
    return app.listen(0, '127.0.0.1');
  },
};

test.for(Object.keys(HOSTS))('the API and the pages work in %s', async (host, { scope }) => {
  const { Request, Response } = globalThis;
  const scheduler = await createScheduler({ redis: redis.url, prefix: host.replace(/\W/g, ''), fire: false });
  scope.defer(() => scheduler.close());
  const server = await HOSTS[host](scheduler);
  scope.defer(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/cron`;

  const client = createClient({ url, token });
  await client.put({ name: 'report', ...NEVER, description: 'é + & 😀', action: http('http://127.0.0.1:1') });
  expect((await client.pause('report')).description).toBe('é + & 😀');
  expect((await client.list({ paused: true })).items).toHaveLength(1);
  await expect(client.get('absent')).rejects.toMatchObject({ kind: 'not_found' });

  const page = await openPage(scope, browser, url);
  await page.getByRole('link', { name: 'report', exact: true }).click();
  await page.getByRole('link', { name: 'Edit' }).click();
  await page.getByLabel('Description').fill('ü + & =');
  await press(page, 'Save');
  await sees(page, 'See the audit');
  expect([page.url(), (await client.get('report')).description]).toEqual([
    `${url}/schedules/report`,
    'ü + & =',
  ]);
  expect([globalThis.Request, globalThis.Response]).toEqual([Request, Response]);
});
