import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy value of `read`. It throws, with the last error as the cause, if none comes in time. */
export async function eventually(read, timeout = 30_000) {
  const deadline = performance.now() + timeout;
  let cause;
  while (performance.now() < deadline) {
    try {
      const value = await read();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  }
  throw new Error(`still not true after ${timeout} ms: ${String(read)}`, { cause });
}

/** Waits for an instant to pass, where the passing of time is itself the condition. */
export async function untilPast(instant) {
  while (Date.now() <= instant) await sleep(instant - Date.now() + 1);
}
