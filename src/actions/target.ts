import { type Action, kindOf } from './kinds.ts';
import { partsOf } from './parts.ts';

export interface Target {
  name: string;
  /** The most that may run on it at once, on one instance. */
  most: number;
  slowToStart?: boolean;
  slowToConnect?: boolean;
  mayThrottle?: boolean;
}

/** What an action occupies while it runs. A `steps` action counts against the target of its first step. */
export function targetOf(action: Action): Target {
  const parts = partsOf(action);
  const [first, kind] = [parts[0]!, kindOf(parts[0]!)];
  const slowToStart = parts.some((part) => kindOf(part).slowToStart);
  const name = kind.target?.(first) ?? first.type;
  // If only a later step is slow to start, use a separate name, so that the quick actions on that target stay apart.
  return {
    name: slowToStart && !kind.slowToStart ? `steps ${name}` : name,
    most: kind.mostPerTarget ?? Infinity,
    slowToStart,
    slowToConnect: kind.slowToConnect?.(first),
    mayThrottle: kind.mayThrottle,
  };
}
