import { context, propagation, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { UndiciInstrumentation } from '@opentelemetry/instrumentation-undici';
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { expect } from 'vitest';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { handler, openScheduler } from './support.ts';

const shared = fileScope();
const [redis, receiver] = await Promise.all([startRedis(shared), startReceiver(shared)]);
const exporter = new InMemorySpanExporter();
const handlers = {
  bill: () => Promise.resolve().then(() => trace.getTracer('app').startSpan('charge').end()),
};
const scheduler = await openScheduler(shared, redis, {
  handlers,
  alerts: { publicUrl: 'http://127.0.0.1:1' },
});

// After the scheduler, as some hosts do it. Many also trace every request that undici sends.
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
propagation.setGlobalPropagator(new W3CTraceContextPropagator());
trace.setGlobalTracerProvider(
  new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] }),
);
new UndiciInstrumentation().enable();

const spansOf = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
const parentIn = (span) => `00-${span.spanContext().traceId}-${span.spanContext().spanId}-01`;

async function traced(name, action) {
  await scheduler.put({ name, ...NEVER, action });
  const { id } = await scheduler.run(name);
  return [await eventually(() => spansOf(name)[0]), id];
}

test('a request has one span with its outcome, and its receiver one traceparent', async () => {
  const [span, id] = await traced('sent', http(`${receiver.url}/status/503?key=hunter2`));
  expect(span.attributes).toMatchObject({
    'cronce.occurrence.id': id,
    'cronce.outcome': 'failed',
    'cronce.failure.class': 'transient',
  });
  expect(span.status).toMatchObject({ code: SpanStatusCode.ERROR, message: expect.stringContaining('503') });
  expect(receiver.of('sent')[0].headers.traceparent).toBe(parentIn(span));
  expect(exporter.getFinishedSpans()).toHaveLength(1);
});

test('a command is given TRACEPARENT', async () => {
  const [span, id] = await traced('spawned', command('echo $TRACEPARENT'));
  expect(await eventually(async () => (await scheduler.occurrence(id)).output)).toBe(`${parentIn(span)}\n`);
});

test("a handler's spans are children of its occurrence's, also in a step", async () => {
  const [span] = await traced('called', { type: 'steps', steps: [{ name: 'a', action: handler('bill') }] });
  expect(spansOf('charge')[0].parentSpanContext).toEqual(span.spanContext());
});

test('an occurrence that never starts has a span too, and one that is handed to its receiver ends as running', async () => {
  await scheduler.put({
    name: 'unserved',
    at: new Date(),
    startWithin: '1s',
    pool: 'none',
    action: handler('bill'),
  });
  expect((await eventually(() => spansOf('unserved')[0])).attributes['cronce.outcome']).toBe('missed');
  const [span] = await traced('later', http(`${receiver.url}/status/202`, { completion: 'callback' }));
  expect(span.attributes['cronce.outcome']).toBe('running');
});

test('with no SDK, nothing is added to a request', async ({ scope }) => {
  const { id } = await (await startCronce(scope, { redis })).perform(http(receiver.url));
  expect(receiver.arrivals.find(({ key }) => key === id).headers).not.toHaveProperty('traceparent');
});
