/** Searches depth first. It keeps its own stack, because a chain of thousands could overflow the call stack. */
export function findCycle(starts: string[], next: (name: string) => string[]): string[] | undefined {
  const done = new Set<string>();
  const onPath = new Set<string>();
  const stack = starts.map((name) => ({ name, leaving: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { name, leaving } = top;
    if (leaving) {
      onPath.delete(name);
      done.add(name);
    } else if (onPath.has(name)) {
      return [...[...onPath].slice([...onPath].indexOf(name)), name];
    } else if (!done.has(name)) {
      onPath.add(name);
      stack.push({ name, leaving: true }, ...next(name).map((other) => ({ name: other, leaving: false })));
    }
  }
  return undefined;
}

export function cycleInWords(cycle: string[]): string {
  return `makes a cycle, in which no schedule could ever start: ${cycle.slice(0, 20).join(' after ')}`;
}
