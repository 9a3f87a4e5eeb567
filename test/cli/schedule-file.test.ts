import { expect, test } from 'vitest';
import { parseScheduleFile } from '../../src/cli/schedule-file/read.ts';

const CLEAN = `defaults:
  timezone: Europe/London
schedules:
  - name: backup
    cron: "30 2 * * *"
    action:
      type: command
      command: pg_dump app
`;
const parse = (text) => parseScheduleFile('jobs.yaml', text);
const withField = (lines) => CLEAN.replace('    action:', `    ${lines}\n    action:`);

const withAction = (action) => CLEAN.replace(/action:.*/s, `action: ${action}`);

const withPayload = (line) =>
  withAction(`\n      type: http\n      url: https://billing.example\n      json:\n        ${line}\n`);

test('defaults are filled in, from the file and then from cronce', () => {
  expect(parse(CLEAN)).toEqual({
    source: 'jobs.yaml',
    isSourceStated: false,
    schedules: [
      {
        name: 'backup',
        cron: '30 2 * * *',
        timezone: 'Europe/London',
        tags: [],
        enabled: true,
        timeout: '24h',
        startWithin: '5m',
        overlap: 'skip',
        pool: 'default',
        recovery: 'manual',
        action: { type: 'command', command: 'pg_dump app' },
      },
    ],
  });
});

test.each([
  ['Windows line ends', CLEAN.replaceAll('\n', '\r\n')],
  ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
  ['blank lines and trailing spaces', CLEAN.replaceAll('\n', '  \n\n')],
  ['document markers', `---\n${CLEAN}---\n`],
  [
    'other letter case',
    withField('overlap: "Skip "')
      .replace('Europe/London', 'europe/london')
      .replace('type: command', 'type: COMMAND'),
  ],
  ['"yes" for true, and fields left blank', withField('enabled: yes\n    tags:\n    retention:')],
  [
    'an anchor',
    `x-dump: &dump { type: command, command: pg_dump app }\n${CLEAN.replace(/action:.*/s, 'action:\n      <<: *dump')}`,
  ],
  ['JSON with tabs', JSON.stringify({ schedules: parse(CLEAN).schedules }, null, '\t')],
])('%s change nothing', (_, text) => {
  expect(parse(text)).toEqual(parse(CLEAN));
});

test("a schedule's alerts, retention and classify add to the defaults, field by field", () => {
  const text = withField('alerts: { after: 3 }\n    retention: { count: 5 }\n    tags: [own]').replace(
    'defaults:',
    'defaults:\n  alerts: { mail: ops@example.com, after: 1 }\n  retention: { age: 90d }\n  tags: [usual]',
  );
  expect(parse(text).schedules[0]).toMatchObject({
    alerts: { mail: 'ops@example.com', after: 3 },
    retention: { age: '90d', count: 5 },
    tags: ['own'],
  });
});

test('where text is wanted, it is read as it was typed', () => {
  const text = CLEAN.replace('backup', '007').replace(
    'pg_dump app',
    '[chmod, 0640, 1.10]\n      env: { PORT: 08080, DEBUG: True, EMPTY: }',
  );
  expect(parse(text).schedules[0]).toMatchObject({
    name: '007',
    action: { command: ['chmod', '0640', '1.10'], env: { PORT: '08080', DEBUG: 'True', EMPTY: '' } },
  });
});

test("dates with no offset are in the schedule's zone, and a last day counts whole", () => {
  expect(parse(withField('startAt: 2027-07-01 09:00\n    endAt: 2027-07-31')).schedules[0]).toMatchObject({
    startAt: '2027-07-01T08:00:00.000Z',
    endAt: '2027-07-31T22:59:59.999Z',
  });
});

test.each([
  [
    CLEAN.replace('"30 2 * * *"', '*/5 * * * *'),
    'jobs.yaml:5: cron: YAML cannot read a value that starts with "*"; add quotes, as in cron: "*/5 * * * *"',
  ],
  [CLEAN.replace('"30 2 * * *"', '* * * * *'), 'add quotes, as in cron: "* * * * *"'],
  [CLEAN.replace('"30 2 * * *"', '@daily'), 'add quotes, as in cron: "@daily"'],
  [
    CLEAN.replace('pg_dump app', '{{secret.X}}'),
    'jobs.yaml:8: YAML reads "{{" as fields inside fields; add quotes',
  ],
  [CLEAN.replace('30 2', '30 25'), 'jobs.yaml:5: schedules[0].cron: in the hour field, "25" must be 0-23'],
  [CLEAN.replace('Europe/London', 'BST'), 'jobs.yaml:2: defaults.timezone: "BST" is not an IANA zone name'],
  [
    CLEAN.replace('type: command', 'type: comand'),
    'jobs.yaml:7: schedules[0].action.type: unknown type; did you mean "command"?',
  ],
  [CLEAN.replace('pg_dump app', 'dump {{scheduledDate}}'), 'never filled into shell text'],
  [CLEAN.replace('pg_dump app', '[sh, -ec, "dump {{secret.X}}"]'), 'never filled into shell text'],
  [CLEAN.replace('pg_dump app', '!secret dump'), 'jobs.yaml:8: Unresolved tag'],
  [
    CLEAN.replace(/ {4}cron.*\n/, ''),
    'jobs.yaml:4: schedules[0].cron: a schedule needs one of cron, every and at',
  ],
  [CLEAN.replace('    cron', '\tcron'), 'jobs.yaml:5:'],
  [withField('every: 1h'), 'not cron and every'],
  [withField('timeout: 30'), 'jobs.yaml:6: schedules[0].timeout: "30" is not a duration'],
  [withField('attempts: 3'), 'jobs.yaml:6: schedules[0].attempts: cronce has no retries'],
  [withField('enabled:'), 'schedules[0].enabled: must be true or false'],
  [withField('cron: "@daily"'), 'jobs.yaml:6: Map keys must be unique'],
  [withField('endAt: 01/02/2027'), 'year first'],
  [CLEAN + CLEAN.slice(CLEAN.indexOf('  - name')), 'jobs.yaml:9: schedules[1].name: "backup" is used twice'],
  [`${CLEAN}---\n${CLEAN}`, 'a second YAML document'],
  [
    withAction('{ type: handler, handler: h, data: { account: 00123 } }'),
    'jobs.yaml:6: 00123 would be sent as the number 123',
  ],
  [
    `x-ids: &ids [7, 010]\n${withAction('{ type: queue, queue: q, data: *ids }')}`,
    'jobs.yaml:1: 010 would be sent',
  ],
  [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, 'jobs.yaml:1: this is the fence of a Markdown block'],
  [CLEAN.replace('cron: ', 'cron:\u00a0'), 'jobs.yaml:5: this line has a no-break space'],
  ['{\n  // Nightly\n  "schedules": []\n}', 'jobs.yaml:2: a comment starts with "#"'],
  [withAction('*dump'), 'jobs.yaml:6: no anchor &dump is set before this'],
  [withPayload('date: {{scheduledDate}}'), 'jobs.yaml:10: YAML reads "{{" as fields'],
  [withPayload('phone: +441234567890'), 'jobs.yaml:10: +441234567890 would be sent as the number'],
  [withPayload('colour: #ff0000'), 'jobs.yaml:10: YAML takes #ff0000 for a comment'],
  [withPayload(`'{"a": 1}'`), 'jobs.yaml:9: schedules[0].action.json: is JSON as text'],
  [CLEAN.replace('pg_dump app', '! grep -q x log'), 'jobs.yaml:8: YAML drops a "!"'],
  [CLEAN.replace('pg_dump app', 'echo "order #12"'), 'jobs.yaml:8: YAML takes " #" for a comment'],
  [CLEAN.replace('pg_dump app', 'echo Done: ok'), 'jobs.yaml:8: YAML cannot read a value that holds ": "'],
  [withPayload('day:\u00a0monday'), 'jobs.yaml:10: this line has a no-break space'],
  ['# nothing yet\n', 'the file is empty'],
  ['schedules:\n', 'schedules: is required'],
  ['- name: backup\n', 'a list named "schedules" at its top level'],
  [`schedules: ${'['.repeat(50_000)}`, 'jobs.yaml:1:'],
  [
    `x-0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}schedules: *a30`,
    'aliases repeat',
  ],
])('mistake %# is refused with its place and cause', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('every mistake is reported at once', () => {
  expect(() => parse(withField('timout: 1m\n    pool: a b'))).toThrow(/:7: .*pool.*\n.*:6: .*timout/);
});

test('in a command, "~" is kept as typed', () => {
  const { action } = parse(`${CLEAN}      cwd: ~\n      env: { HOME: ~ }`).schedules[0];
  expect(action).toMatchObject({ cwd: '~', env: { HOME: '~' } });
});

test('ordinary comments, amounts and tags are read as they were meant', () => {
  const text = withField("description: Ann's dump #nightly\n    tags: billing, eu").replace(
    'pg_dump app',
    `echo "it's done" # loudly`,
  );
  expect(parse(text).schedules[0]).toMatchObject({
    description: "Ann's dump",
    tags: ['billing', 'eu'],
    action: { command: `echo "it's done"` },
  });
  expect(
    parse(withPayload('{ amount: 10.50, rate: 0.5, none: null } # in euros')).schedules[0].action.json,
  ).toEqual({ amount: 10.5, rate: 0.5, none: null });
});

test('a leading zero is refused only where it would be dropped', () => {
  expect(parse(`${CLEAN}      env: { data: 007 }`).schedules[0].action.env).toEqual({ data: '007' });
  const text = `x-a: &n 007\nx-b: &n 7\n${withAction('{ type: queue, queue: q, data: *n }')}`;
  expect(parse(text).schedules[0].action.data).toBe(7);
});

test('an alias takes the latest anchor of its name', () => {
  const { action } = parse(`${CLEAN}      env: { A: &n 30, B: *n, C: &n 365, D: *n }`).schedules[0];
  expect(action).toMatchObject({ env: { B: '30', D: '365' } });
});
