import { expect } from 'vitest';
import { startProcess } from '../support/process.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

// Its worker never finishes, as when it awaits a command that a lost connection will not answer.
const PROGRAM = `
  import { BatchQueue } from '${new URL('../../dist/store/firing/batches.js', import.meta.url)}';
  import { parseRedisUrl } from '${new URL('../../dist/store/redis/address.js', import.meta.url)}';

  const store = { address: parseRedisUrl(process.argv[1]), prefix: '{stuck}' };
  const take = () => new Promise(() => console.log('taken'));
  const queue = new BatchQueue(store, 'default', { take, onError() {} });
  process.once('SIGTERM', () => queue.close().then(() => console.log('closed')));
  await queue.add([{ members: [], through: 0 }]);
`;

test.for(['up', 'down'])(
  'closing a worker that is stuck lets the process end, while Redis is %s',
  async (state, { scope }) => {
    const redis = await startRedis(scope);
    const program = startProcess(scope, process.execPath, ['--input-type=module', '-e', PROGRAM, redis.url]);
    await eventually(() => program.lines.includes('taken'));
    if (state === 'down') await redis.kill();
    program.child.kill('SIGTERM');
    await eventually(() => program.child.exitCode !== null);
    expect([await program.exited, program.lines]).toEqual([0, ['taken', 'closed']]);
  },
);
