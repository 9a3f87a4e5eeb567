import type { Handler, Handlers } from '../actions/handler/types.ts';
import type { Action } from '../actions/kinds.ts';
import type { AuditEntry } from '../model/audit.ts';
import type { CalendarInput, CalendarView } from '../model/calendar.ts';
import type { CatchUp, CatchUpPlan } from '../model/catch-up.ts';
import type { Limit, LimitView } from '../model/limit.ts';
import type { Occurrence, StretchItem } from '../model/occurrence.ts';
import type { Page } from '../model/page.ts';
import type { Token } from '../model/access.ts';
import { type Change, definitionIn } from '../model/schedule.ts';
import type { Waiting } from '../model/waiting.ts';
import type { Acknowledgement } from '../scheduler/control/acknowledge.ts';
import type { ApplyResult } from '../scheduler/control/apply.ts';
import type { CalendarPut } from '../scheduler/control/calendars.ts';
import type { Reruns } from '../scheduler/control/occurrences.ts';
import type {
  AckAllRequest,
  AuditQuery,
  CatchUpRequest,
  OccurrenceQuery,
  PageInput,
  PauseRequest,
  PreviewQuery,
  ResumeRequest,
  RunRequest,
  ScheduleQuery,
} from '../scheduler/control/requests.ts';
import type { Rewind } from '../scheduler/control/rewind.ts';
import type { Upcoming } from '../scheduler/control/schedules.ts';
import type { Status } from '../scheduler/control/status.ts';
import type { TokenRequest } from '../scheduler/control/tokens.ts';
import type { ScheduleView } from '../scheduler/control/view.ts';
import type { ScheduleInput as UntypedSchedule } from '../scheduler/definition.ts';
import type { Preview } from '../timing/preview.ts';

export type AnyHandlers = Record<string, Handler>;

type HandlerAction<Known extends Handlers> = {
  [Name in keyof Known & string]: { type: 'handler'; handler: Name } & (Known[Name] extends Handler<
    infer Data
  >
    ? undefined extends Data
      ? { data?: Data }
      : { data: Data }
    : never);
}[keyof Known & string];

type SingleInput<Known extends Handlers> =
  Exclude<UntypedSchedule['action'], { type: 'handler' | 'steps' }> | HandlerAction<Known>;

/** An action as it is written. Handlers' names and data are checked against `Known`. */
export type ActionInput<Known extends Handlers = AnyHandlers> =
  | SingleInput<Known>
  | { type: 'steps'; steps: { name: string; action: SingleInput<Known>; timeout?: string }[] };

export type ScheduleInput<Known extends Handlers = AnyHandlers> = Omit<UntypedSchedule, 'action'> & {
  action: ActionInput<Known>;
};

export interface ApplyInput<Known extends Handlers = AnyHandlers> {
  schedules: ScheduleInput<Known>[];
  limits?: Record<string, Limit>;
  calendars?: Record<string, CalendarInput>;
  source?: string;
  prune?: boolean;
  /** When the list was read. A schedule that has been put or removed since then is left as it is. */
  asOf?: string | Date;
  dryRun?: boolean;
}

export interface Condition {
  /** Refuses the change unless the schedule is at this revision. With null, refuses it if the schedule exists. */
  ifRevision?: number | null;
}

export interface Owned {
  /** The source that owns what is put. An `apply` of that source may then change and prune it. */
  source?: string;
}

/** The body of a put. */
export function withSource(schedule: object, { source }: Owned = {}): object {
  return source === undefined ? schedule : { ...definitionIn(schedule), source };
}

/** What an embedded scheduler and a client of a remote one both offer. A refusal is thrown as a `Refusal`. */
export interface Operations<Known extends Handlers = AnyHandlers> {
  put(schedule: ScheduleInput<Known>, options?: Condition & Owned): Promise<ScheduleView>;
  apply(input: ApplyInput<Known>): Promise<ApplyResult>;
  get(name: string): Promise<ScheduleView>;
  list(query?: ScheduleQuery): Promise<Page<ScheduleView>>;
  remove(name: string, condition?: Condition): Promise<void>;
  pause(name: string, request?: PauseRequest): Promise<ScheduleView>;
  resume(name: string, request?: ResumeRequest): Promise<ScheduleView>;
  pauseTag(tag: string, request?: PauseRequest): Promise<{ schedules: string[] }>;
  resumeTag(tag: string, request?: ResumeRequest): Promise<{ schedules: string[] }>;
  changes(name: string, query?: PageInput): Promise<Page<Change<Action>>>;
  upcoming(query?: PageInput): Promise<Page<Upcoming>>;
  run(name: string, request?: RunRequest & { idempotencyKey?: string }): Promise<Occurrence>;
  history(query?: OccurrenceQuery): Promise<Page<Occurrence>>;
  occurrence(id: string): Promise<Occurrence>;
  reruns(id: string): Promise<Reruns>;
  cancel(id: string): Promise<Occurrence>;
  note(id: string, note: string): Promise<Occurrence>;
  stretch(id: string, query?: PageInput): Promise<Page<StretchItem>>;
  ack(id: string, request?: { note?: string }): Promise<Occurrence>;
  ackAll(request: AckAllRequest): Promise<Acknowledgement>;
  catchUp(request?: CatchUpRequest): Promise<CatchUpPlan>;
  catchUps(query?: PageInput): Promise<Page<CatchUp>>;
  catchUpProgress(id: string): Promise<CatchUp>;
  stopCatchUp(id: string): Promise<CatchUp>;
  audit(query?: AuditQuery): Promise<Page<AuditEntry>>;
  waiting(query?: PageInput): Promise<Page<Waiting>>;
  limits(query?: PageInput): Promise<Page<LimitView>>;
  limit(name: string): Promise<LimitView>;
  putLimit(name: string, limit: Limit & Owned): Promise<LimitView>;
  removeLimit(name: string): Promise<void>;
  calendars(query?: PageInput): Promise<Page<CalendarView>>;
  calendar(name: string): Promise<CalendarView>;
  putCalendar(name: string, calendar: CalendarInput & Owned): Promise<CalendarPut>;
  removeCalendar(name: string): Promise<void>;
  tokens(): Promise<Page<Token>>;
  /** The reply is the only place where the token is shown. */
  createToken(request: TokenRequest): Promise<Token & { token: string }>;
  revokeToken(name: string): Promise<void>;
  preview(query: PreviewQuery): Promise<Preview>;
  status(): Promise<Status>;
  rewind(request?: { dryRun?: boolean }): Promise<Rewind>;
}
