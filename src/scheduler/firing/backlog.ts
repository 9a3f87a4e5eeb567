import type { Clock } from '../../store/redis/clock.ts';
import { type Lane, preparationDelay, roomFor } from './admission.ts';
import type { Ticket } from './ticket.ts';

/** Redis's clock may step while a timer runs. */
const LONGEST_TIMER = 5000;

interface TicketLane extends Lane {
  key: string | undefined;
  tickets: Set<Ticket>;
  /** Kept from turn to turn, because a new iterator would have to step over every ticket taken so far. */
  front: Iterator<Ticket, undefined>;
}

interface Hooks {
  onDue: () => void;
  /** Is called once for each instant, a few seconds before it. */
  onNear: (tickets: Ticket[], dueAt: number) => void;
}

/** Holds tickets until they are claimed, and counts the room that they then occupy. It decides nothing. */
export class Backlog {
  /** The lanes that have due tickets, by target, in the order of their turns. */
  readonly lanes = new Map<string | undefined, TicketLane>();
  free: number;
  /** When a due ticket was last left here because there was no room. */
  fullAt: number | undefined;
  readonly #clock: Clock;
  readonly #onDue: () => void;
  readonly #onNear: Hooks['onNear'];
  readonly #byMember = new Map<string, Ticket>();
  readonly #byDueAt = new Map<number, { tickets: Ticket[]; timer: NodeJS.Timeout }>();
  /** Unlike `lanes`, this includes the lanes with no due ticket, for as long as they occupy any room. */
  readonly #allLanes = new Map<string | undefined, TicketLane>();
  #due = 0;

  constructor(clock: Clock, concurrency: number, { onDue, onNear }: Hooks) {
    this.#clock = clock;
    this.free = concurrency;
    this.#onDue = onDue;
    this.#onNear = onNear;
  }

  get early(): number {
    return this.#byMember.size - this.#due;
  }

  /** A newer ticket for the same member replaces the older. */
  add(tickets: Ticket[]): void {
    const now = this.#clock.now();
    for (const ticket of tickets) {
      const older = this.#byMember.get(ticket.member);
      if (older) this.#leaveLane(older);
      this.#byMember.set(ticket.member, ticket);
      if (ticket.request.claimAt <= now) this.#enterLane(ticket);
      else this.#waitingFor(ticket.request.claimAt).push(ticket);
    }
    if (this.#due > 0) this.#onDue();
  }

  /**
   * Takes the given number of tickets from each lane, and moves the lane to the back. A ticket occupies room until
   * `vacate`. A stretch of misses is extended to now, or else a schedule with short windows might never get past it.
   */
  take(turns: Map<Lane, number>): Ticket[] {
    const taken: Ticket[] = [];
    const now = this.#clock.now();
    for (const [lane, count] of turns as Map<TicketLane, number>) {
      if (count > 0) lane.beganAt ??= this.#clock.monotonic();
      this.#occupy(lane, count);
      for (let index = 0; index < count; index++) {
        const ticket = lane.front.next().value!;
        this.#byMember.delete(ticket.member);
        this.#leaveLane(ticket);
        taken.push(ticket.extend?.(now) ?? ticket);
      }
      if (!this.lanes.delete(lane.key)) continue;
      this.lanes.set(lane.key, lane);
      if (roomFor(lane, this.free) === 0) this.fullAt = now;
    }
    return taken;
  }

  vacate(ticket: Ticket): void {
    const lane = this.#allLanes.get(ticket.lane)!;
    lane.ended++;
    this.#occupy(lane, -1);
    this.#dropIfUnused(lane);
  }

  /** Takes out every ticket, without occupying room. */
  clear(): Ticket[] {
    const tickets = [...this.#byMember.values()];
    for (const ticket of tickets) this.#leaveLane(ticket);
    for (const { timer } of this.#byDueAt.values()) clearTimeout(timer);
    this.#byDueAt.clear();
    this.#byMember.clear();
    return tickets;
  }

  #occupy(lane: TicketLane, count: number): void {
    lane.occupied += count;
    if (lane.target) this.free -= count;
  }

  #waitingFor(dueAt: number): Ticket[] {
    if (!this.#byDueAt.has(dueAt)) {
      const delay = preparationDelay(dueAt - this.#clock.now());
      const timer =
        delay === undefined || delay > LONGEST_TIMER
          ? this.#timerFor(dueAt)
          : setTimeout(() => this.#announce(dueAt), delay);
      this.#byDueAt.set(dueAt, { tickets: [], timer });
    }
    return this.#byDueAt.get(dueAt)!.tickets;
  }

  #announce(dueAt: number): void {
    const group = this.#byDueAt.get(dueAt)!;
    group.timer = this.#timerFor(dueAt);
    this.#onNear(group.tickets, dueAt);
  }

  #timerFor(dueAt: number): NodeJS.Timeout {
    const dueIn = Math.max(dueAt - this.#clock.now(), 0);
    return setTimeout(() => this.#release(dueAt), Math.min(dueIn, LONGEST_TIMER));
  }

  #release(dueAt: number): void {
    const group = this.#byDueAt.get(dueAt)!;
    if (this.#clock.now() < dueAt) {
      group.timer = this.#timerFor(dueAt);
      return;
    }
    this.#byDueAt.delete(dueAt);
    for (const ticket of group.tickets)
      if (this.#byMember.get(ticket.member) === ticket) this.#enterLane(ticket);
    this.#onDue();
  }

  #enterLane(ticket: Ticket): void {
    const { target, lane: key } = ticket;
    let lane = this.#allLanes.get(key);
    if (!lane) {
      const tickets = new Set<Ticket>();
      lane = {
        key,
        target,
        due: 0,
        occupied: 0,
        ended: 0,
        beganAt: undefined,
        tickets,
        front: tickets.values(),
      };
      this.#allLanes.set(key, lane);
    }
    lane.tickets.add(ticket);
    this.#due++;
    if (++lane.due === 1) this.lanes.set(key, lane);
  }

  #leaveLane(ticket: Ticket): void {
    const lane = this.#allLanes.get(ticket.lane);
    if (!lane?.tickets.delete(ticket)) return;
    this.#due--;
    if (--lane.due === 0) this.lanes.delete(lane.key);
    this.#dropIfUnused(lane);
  }

  #dropIfUnused({ key, due, occupied }: TicketLane): void {
    if (due === 0 && occupied === 0) this.#allLanes.delete(key);
  }
}
