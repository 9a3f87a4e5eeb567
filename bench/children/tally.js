// Collects how late each arrival was, by the instant that it was due, and tells the parent of each whole burst.
const bursts = new Map();
let size = Infinity;

export function expectBurstsOf(count) {
  size = count;
  bursts.clear();
}

export function tally(dueAt) {
  const late = performance.timeOrigin + performance.now() - dueAt;
  if (!bursts.has(dueAt)) bursts.set(dueAt, []);
  const burst = bursts.get(dueAt);
  if (burst.push(late) < size) return;
  bursts.delete(dueAt);
  // Later, so that the last replies are not held up by the sorting.
  setTimeout(() => {
    const sorted = Float64Array.from(burst).sort();
    process.send({
      burst: { dueAt, p50: sorted[Math.floor(size * 0.5)], p99: sorted[Math.ceil(size * 0.99) - 1] },
    });
  }, 50);
}

/** Answers the parent's `ask(name, argument)`. */
export function answer(operations) {
  process.on('message', async ({ name, argument }) =>
    process.send({ answer: (await operations[name](argument)) ?? null }),
  );
  process.on('disconnect', () => process.exit());
  process.send({ answer: 'ready' });
}
