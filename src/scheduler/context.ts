import type { Logger } from 'pino';
import type { ErrorLog } from '../process/loop.ts';
import type { Store } from '../store/store.ts';
import type { Announcer } from './announcer.ts';
import type { Tracing } from './tracing.ts';

/** What all the parts of one instance share. */
export interface Context {
  /** The instance's id. */
  id: string;
  store: Store;
  log: Logger;
  errors: ErrorLog;
  announcer: Announcer;
  tracing?: Tracing;
  /** How long an instance may be silent before it is taken for dead. */
  lease: number;
}
