import { type Caller, mayEdit, notYours, sourceForPut } from '../../model/access.ts';
import { check } from '../../model/check.ts';
import { name as nameField } from '../../model/fields.ts';
import { type Limit, limitSchema, type LimitView } from '../../model/limit.ts';
import type { Page } from '../../model/page.ts';
import { inField, Refusal, refuseFields } from '../../model/refusal.ts';
import { pageByName } from '../../store/redis/range.ts';
import type { Store } from '../../store/store.ts';
import { readLimits } from '../../store/waiting/limits.ts';
import { pageQuery, statedSource } from './requests.ts';
import type { Draft } from './draft.ts';
import { revise } from './revise.ts';

/** What an apply does to limits, or to calendars. */
export interface Applied {
  created: string[];
  updated: string[];
  unchanged: string[];
  deleted: string[];
}

/** What can be done with limits. A change takes effect at once. */
export class Limits {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async list(query: unknown): Promise<Page<LimitView>> {
    const page = check(pageQuery, query);
    const all = [...(await readLimits(this.#store)).values()].map(({ view }) => view);
    return pageByName(page, all);
  }

  async get(name: string): Promise<LimitView> {
    const found = nameField.safeParse(name).success && (await readLimits(this.#store, [name])).get(name);
    if (!found) throw new Refusal('not_found', `there is no limit named "${name.slice(0, 200)}"`);
    return found.view;
  }

  /** Also accepts a limit as `get` returned it. */
  async put(name: string, input: object, caller: Caller): Promise<{ created: boolean; limit: LimitView }> {
    inField('name', () => check(nameField, name));
    const stated = statedSource(input);
    const { source: _, ...fields } = input as { source?: string };
    const limit = check(limitSchema, 'updatedAt' in input ? limitIn(input as LimitView) : fields);
    const { result: created } = await revise(this.#store, { names: [], caller }, async (_entries, draft) => {
      const stored = (await readLimits(this.#store, [name])).get(name);
      const source = sourceForPut(caller, `the limit "${name}"`, { stated, owner: stored?.view.source });
      draft.defineLimit(name, stored, limit, source);
      return !stored;
    });
    return { created, limit: await this.get(name) };
  }

  async remove(name: string, caller: Caller): Promise<void> {
    await this.get(name);
    await revise(this.#store, { names: [], caller }, async (_entries, draft) => {
      const stored = (await readLimits(this.#store, [name])).get(name);
      if (!stored) return;
      if (!mayEdit(caller, stored.view.source))
        throw notYours(caller, `the limit "${name}"`, stored.view.source);
      draft.removeLimit(stored);
    });
  }
}

function limitIn({ concurrent, rate }: Limit): Limit {
  return { concurrent, rate };
}

/** The part of an apply that concerns limits. They belong to a source, as schedules do. */
export async function applyLimits(
  store: Store,
  draft: Draft,
  { limits, source, prune }: { limits: Record<string, Limit>; source: string; prune: boolean },
): Promise<Applied> {
  const stored = await readLimits(store, prune ? undefined : Object.keys(limits));
  const result: Applied = { created: [], updated: [], unchanged: [], deleted: [] };
  for (const [name, limit] of Object.entries(limits)) {
    const old = stored.get(name);
    const isSame = old && old.view.concurrent === limit.concurrent && old.view.rate === limit.rate;
    if (old && old.view.source !== source && (prune || !isSame)) {
      const message = `this limit belongs to the source "${old.view.source}", not "${source}"; schedules can name it without defining it`;
      throw refuseFields([{ field: `limits.${name}`, message }], 'conflict');
    }
    result[isSame ? 'unchanged' : old ? 'updated' : 'created'].push(name);
    if (!isSame) draft.defineLimit(name, old, limit, source);
  }
  for (const [name, old] of prune ? stored : []) {
    if (old.view.source !== source || Object.hasOwn(limits, name)) continue;
    result.deleted.push(name);
    draft.removeLimit(old);
  }
  return result;
}
