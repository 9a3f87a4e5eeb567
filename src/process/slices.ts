import { setImmediate as afterWaitingWork } from 'node:timers/promises';

const SLICE_MS = 10;

/** Like `map`, but it lets timers and I/O run every few milliseconds, so that firing goes on during a long list. */
export async function mapInSlices<Item, Result>(
  items: Item[],
  each: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let sliceEndsAt = performance.now() + SLICE_MS;
  for (const [index, item] of items.entries()) {
    results.push(each(item, index));
    if (performance.now() < sliceEndsAt) continue;
    await afterWaitingWork();
    sliceEndsAt = performance.now() + SLICE_MS;
  }
  return results;
}
