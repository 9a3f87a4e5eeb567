import type { Logger } from 'pino';
import type { Complaints } from '../../process/loop.ts';
import type { Store } from '../../store/store.ts';
import type { Announcer } from '../events.ts';

/** What all the parts of one instance share. */
export interface Context {
  /** The instance's id. */
  id: string;
  store: Store;
  log: Logger;
  complaints: Complaints;
  announcer: Announcer;
  /** How long an instance may be silent before it is taken for dead. */
  lease: number;
}
