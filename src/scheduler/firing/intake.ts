import type { Actions } from '../../actions/actions.ts';
import type { Action } from '../../actions/kinds.ts';
import { missingHandler, partsOf } from '../../actions/parts.ts';
import { scheduleOf } from '../../model/occurrence-id.ts';
import { messageOf } from '../../model/refusal.ts';
import { type Batch, setAsideScript } from '../../store/firing/due.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import type { InstanceInfo } from '../../store/leases/lease.ts';
import { loadSchedules, type Entry } from '../../store/schedules/load.ts';
import { readRecords } from '../../store/history/records.ts';
import { readWaits } from '../../store/waiting/waiting.ts';
import type { Moment } from '../decide.ts';
import { whyUnserved } from '../obstacles.ts';
import { whyMissedAmong } from './why-missed.ts';
import type { Context } from '../context.ts';
import { manualTicket, scheduledTicket, type Ticket } from './ticket.ts';

/** The live instances, including this instance, as of its last renewal. */
export type Peers = () => { instances: InstanceInfo[]; hasQuorum: boolean };

/** The stored data itself is bad. Any other error may be specific to this instance, such as a zone that it lacks. */
class Corrupt extends Error {
  override message = 'what is stored is corrupt; register it again';
}

/** Turns members of the due set into tickets, from what the store holds now. */
export class Intake {
  readonly #context: Context;
  readonly #actions: Actions;
  readonly #pools: string[];
  readonly #peers: Peers;

  constructor(context: Context, actions: Actions, pools: string[], peers: Peers) {
    this.#context = context;
    this.#actions = actions;
    this.#pools = pools;
    this.#peers = peers;
  }

  async load(pool: string, { members, through }: Batch): Promise<Ticket[]> {
    const { store } = this.#context;
    const manualIds = members.filter((member) => member.includes('@'));
    const [{ now, resetThrough, entries }, records, waits] = await Promise.all([
      loadSchedules(store, members.map(scheduleOf)),
      readRecords(store, manualIds),
      readWaits(store, manualIds),
    ]);
    const manuals = new Map(
      manualIds.map((id, index) => [id, { record: records[index], wait: waits[index] }]),
    );
    const moment = { now, resetThrough, whyMissed: whyMissedAmong(this.#peers()) };

    const tickets: Ticket[] = [];
    for (const [index, member] of members.entries()) {
      const [entry, manual] = [entries[index]!, manuals.get(member)];
      if (manual && !manual.record) {
        await store.run(setAsideScript, { pool, member, version: 0, stray: true });
        continue;
      }
      try {
        const ticket = manual
          ? ticketForManual({ ...entry, wait: manual.wait }, manual.record!, pool, moment)
          : ticketForSchedule(entry, pool, moment);
        if (ticket && ticket.request.claimAt <= through) tickets.push(ticket);
      } catch (error) {
        const corrupt = error instanceof Corrupt;
        this.#context.errors.report(
          new Error(`${member} does not fire, since this instance cannot read it: ${messageOf(error)}`),
        );
        const version = manual ? 0 : (entry.state?.version ?? 0);
        await store.run(setAsideScript, { pool, member, version, corrupt });
      }
    }
    return tickets;
  }

  /**
   * Loads what follows recorded misses, in the pools that are served here. It bypasses BullMQ. Under load that trip can
   * outlast a short window, and a schedule that was late once would then miss every instant.
   */
  async loadNext(recorded: Ticket[]): Promise<Ticket[]> {
    const through = this.#context.store.clock.now();
    const loaded = [...Map.groupBy(recorded, ({ request }) => request.pool)]
      .filter(([pool]) => this.#pools.includes(pool))
      .map(([pool, group]) => this.load(pool, { members: group.map(({ member }) => member), through }));
    return (await Promise.all(loaded)).flat();
  }

  /**
   * Splits tickets into `own`, which this instance can start, and `foreign`, whose handler only another instance has.
   * Also loads the libraries that `own` needs. A ticket whose handler no instance has is in neither list, and stays
   * planned until the sweep finds it.
   */
  async sort(tickets: Ticket[]): Promise<{ own: Ticket[]; foreign: Ticket[] }> {
    const { instances } = this.#peers();
    const [own, foreign, runners] = [[] as Ticket[], [] as Ticket[], new Set<Promise<unknown>>()];
    for (const ticket of tickets) {
      const action = ticket.row.definition.action as Action;
      if (ticket.verdict || missingHandler(action, this.#actions.handlers) === undefined) {
        own.push(ticket);
        if (!ticket.verdict) for (const part of partsOf(action)) runners.add(this.#actions.runnerFor(part));
      } else if (whyUnserved(ticket.request.pool, action, instances) === undefined) {
        foreign.push(ticket);
      }
    }
    // If a library fails to load, its runs record that.
    await Promise.allSettled(runners);
    return { own, foreign };
  }
}

function ticketForSchedule({ row, state, wait }: Entry, pool: string, moment: Moment): Ticket | undefined {
  if (!row || !state) throw new Corrupt();
  return state.cursor && row.definition.pool === pool
    ? scheduledTicket({ row, state, wait }, moment)
    : undefined;
}

function ticketForManual(
  { row, state, wait }: Entry,
  record: StoredRecord,
  pool: string,
  moment: Moment,
): Ticket | undefined {
  if (record.occurrence.failure?.code === 'corrupt') throw new Corrupt();
  // If its schedule is unreadable, the run waits. Registering the schedule again then ends the run as `changed`.
  if (!row || !state || record.occurrence.outcome !== 'pending') return undefined;
  return manualTicket({ row, state, wait }, record, pool, moment);
}
