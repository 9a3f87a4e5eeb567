import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Capture } from '../../src/actions/capture.ts';
import { splitStatements } from '../../src/actions/sql/statements.ts';
import { parseScheduleFile } from '../../src/cli/schedule-file/read.ts';
import { formatDuration, parseDuration } from '../../src/model/duration.ts';
import { toIso } from '../../src/model/iso.ts';
import { instantOf, scheduledId } from '../../src/model/occurrence-id.ts';
import { Refusal } from '../../src/model/refusal.ts';
import { parseRedisUrl } from '../../src/store/redis/address.ts';
import { parseInstant } from '../../src/timing/instant.ts';
import { timingOf } from '../../src/timing/timing.ts';
import { INSTANTS, SEEDED, ZONES } from '../support/property.ts';

const madeOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));
const cronField = madeOf('*', '?', '/', '-', ',', '#', 'L', 'W', '1', '7', '31', 'mon', 'DEC').map(
  (text) => text.slice(0, 4) || '*',
);

test.each([
  ['durations', parseDuration, madeOf('1', '90', '.', ' ', 'm', 's', 'H', 'M', 'x', '-')],
  [
    'instants',
    (text) => parseInstant(text, 'Europe/London'),
    madeOf('2027-03-28', '0001-01-01', '2027', '-', '13', 'T', ' ', '01:30', ':', 'Z', '+01'),
  ],
  [
    'cron',
    (cron) => timingOf({ cron, timezone: 'UTC', enabled: true }),
    fc.tuple(cronField, cronField).map(([day, weekday]) => `0 0 ${day} * ${weekday}`),
  ],
  [
    'Redis URLs',
    parseRedisUrl,
    madeOf('redis://', 'redis+sentinel://', 'h', ':', '1', '@', '%', ',', '/', '?', '['),
  ],
  [
    'schedule files',
    (text) => parseScheduleFile('f', text),
    madeOf(
      'schedules:',
      'defaults:',
      '\n',
      '  ',
      '- ',
      'name: ',
      '<<: ',
      '*a',
      '&a ',
      '[',
      ']',
      '{',
      '}',
      '~',
      '1',
    ),
  ],
])('%s are read or refused, whatever the text', async (_, parse, texts) => {
  await fc.assert(
    fc.property(texts, (text) => {
      try {
        return parse(text) !== undefined;
      } catch (error) {
        if (error instanceof Refusal) return true;
        throw error;
      }
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('durations, instants and ids are read back as they were written', async () => {
  await fc.assert(
    fc.property(fc.nat(1e12), INSTANTS, ZONES, (length, instant, zone) => {
      expect(parseDuration(formatDuration(length))).toBe(length);
      expect(parseInstant(toIso(instant), zone)).toBe(instant);
      expect(toIso(instant)).toBe(new Date(instant).toISOString());
      expect(instantOf(scheduledId('a.b-c', instant))).toBe(instant);
    }),
    SEEDED,
  );
});

test('a Redis password survives its URL', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (password) => {
      expect(parseRedisUrl(`redis://app:${encodeURIComponent(password)}@[::1]:7000/2`)).toMatchObject({
        password,
        db: 2,
        nodes: [{ host: '::1', port: 7000 }],
      });
    }),
    SEEDED,
  );
});

test('SQL is split between statements and never inside a literal or a comment', async () => {
  const text = madeOf(';', "'", '"', '\\', '$', '$1', '--', '/*', '(', 'END', ' ');
  const statement = text.chain((inner) =>
    fc.constantFrom(
      `SELECT '${inner.replaceAll("'", "''")}'`,
      `SELECT E'${inner.replace(/['\\]/g, '\\$&')}'`,
      `SELECT $body$${inner}$body$`,
      `SELECT 1 --${inner}\n`,
    ),
  );
  await fc.assert(
    fc.property(fc.array(statement), (statements) => {
      expect(splitStatements(statements.join(';')).map(({ text: found }) => found)).toEqual(statements);
    }),
    SEEDED,
  );
});

test('captured output is the same however it is cut into chunks', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(9000), { maxLength: 8 }), (sizes) => {
      const chunks = sizes.map((size, index) => Buffer.alloc(size, `${index}é`));
      const [pieces, whole] = [new Capture(), new Capture()];
      for (const chunk of chunks) pieces.write(chunk);
      whole.write(Buffer.concat(chunks));
      expect(pieces.text([])).toBe(whole.text([]));
    }),
    SEEDED,
  );
});
