/** The promise's value, or nothing if it takes longer than `limit`. No timer is left behind. */
export async function within<Value>(limit: number, promise: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  // One more turn of the event loop, so that after a stall what has already arrived is read first.
  const expired = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => setImmediate(resolve, undefined), Math.max(limit, 0))),
  );
  try {
    return await Promise.race([promise, expired]);
  } finally {
    clearTimeout(timer);
  }
}
