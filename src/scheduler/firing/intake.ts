import type { Actions } from '../../actions/actions.ts';
import type { Action } from '../../actions/kinds.ts';
import { scheduleOf } from '../../model/occurrence-id.ts';
import { type Batch, setUnreadableAside } from '../../store/due.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import { loadSchedules, type Slot } from '../../store/load.ts';
import { readRecords } from '../../store/records.ts';
import type { Moment, WhyMissed } from '../decide.ts';
import type { Context } from './context.ts';
import { manualTicket, scheduledTicket, type Ticket } from './ticket.ts';

/** Turns members of the due set into tickets, from what the store holds now. */
export class Intake {
  readonly #context: Context;
  readonly #actions: Actions;
  readonly #whyMissed: WhyMissed;

  constructor(context: Context, actions: Actions, whyMissed: WhyMissed) {
    this.#context = context;
    this.#actions = actions;
    this.#whyMissed = whyMissed;
  }

  async load(pool: string, { members, through }: Batch): Promise<Ticket[]> {
    const { store } = this.#context;
    const manualIds = members.filter((member) => member.includes('@'));
    const [{ now, resetThrough, slots }, records] = await Promise.all([
      loadSchedules(store, members.map(scheduleOf)),
      readRecords(store, manualIds),
    ]);
    const manuals = new Map(manualIds.map((id, index) => [id, records[index]]));
    const moment = { now, resetThrough, whyMissed: this.#whyMissed };

    const tickets: Ticket[] = [];
    for (const [index, member] of members.entries()) {
      const slot = slots[index]!;
      try {
        const ticket = manuals.has(member)
          ? ticketForManual(slot, manuals.get(member), pool, moment)
          : ticketForSchedule(slot, pool, moment);
        if (ticket && ticket.request.dueAt <= through) tickets.push(ticket);
      } catch {
        this.#context.log.error(
          `what is stored for ${member} cannot be read, so it will not fire; register it again`,
        );
        await setUnreadableAside(store, pool, member, manuals.has(member) ? 0 : (slot.state?.version ?? 0));
      }
    }
    return tickets;
  }

  /** Loads the libraries that these tickets' actions need. If one fails to load, its runs record that. */
  async warmUp(tickets: Ticket[]): Promise<void> {
    const runners = tickets
      .filter(({ verdict }) => !verdict)
      .map(({ row }) => this.#actions.runnerFor(row.definition.action as Action));
    await Promise.allSettled(new Set(runners));
  }
}

function ticketForSchedule({ row, state }: Slot, pool: string, moment: Moment): Ticket | undefined {
  if (!row || !state) throw new Error('unreadable');
  return state.cursor && row.definition.pool === pool ? scheduledTicket({ row, state }, moment) : undefined;
}

function ticketForManual(
  { row, state }: Slot,
  record: StoredRecord | undefined,
  pool: string,
  moment: Moment,
): Ticket | undefined {
  if (!record || record.occurrence.failure?.code === 'corrupt') throw new Error('unreadable');
  // With an unreadable schedule it waits, until registering that again makes it `changed`.
  if (!row || !state || record.occurrence.outcome !== 'pending') return undefined;
  return manualTicket({ row, state }, record, pool, moment);
}
