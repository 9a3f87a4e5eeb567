import type { Store } from '../../store/store.ts';
import type { Announcer } from '../events.ts';
import type { Instance } from '../firing/instance.ts';
import { Occurrences } from './occurrences.ts';
import { type Preview, preview } from './preview.ts';
import { Schedules } from './schedules.ts';
import { readStatus, type Status } from './status.ts';

/** Everything that a person or a program can ask of cronce. The API and the library are thin layers over it. */
export class Control {
  readonly store: Store;
  readonly schedules: Schedules;
  readonly occurrences: Occurrences;
  readonly #instance: Instance | undefined;

  constructor(store: Store, announcer: Announcer, instance: Instance | undefined) {
    this.store = store;
    this.schedules = new Schedules(store);
    this.occurrences = new Occurrences(store, announcer, instance);
    this.#instance = instance;
  }

  get ready(): boolean {
    return this.#instance?.ready ?? true;
  }

  preview(query: unknown): Preview {
    return preview(query, this.store.clock.now());
  }

  status(): Promise<Status> {
    return readStatus(this.store);
  }
}
