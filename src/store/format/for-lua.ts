import { WARNING_DAYS } from '../../model/calendar.ts';
import { DAY, parseDuration } from '../../model/duration.ts';
import { MOST_COUNTED } from '../../model/occurrence.ts';
import { DEFAULT_RETENTION } from '../../model/schedule.ts';
import {
  AUDIT,
  CALLBACK,
  CHAIN,
  EVENT,
  LAST_CLAIM,
  LIMIT,
  NEVER,
  PACE,
  POLICY,
  RECORD,
  STAMP_LENGTH,
  STATE,
  STRETCH_LENGTHS,
  TURN,
  WAIT,
} from './lines.ts';
import { FORMAT_VERSION, META } from './meta.ts';

/** A claim's answer for each occurrence, in one character. "It" below is the occurrence. */
export const ANSWERS = {
  granted: 'g',
  /** The verdict in its request was recorded. */
  recorded: 'r',
  /** It was recorded as skipped, because the last occurrence is unfinished. */
  overlapped: 'o',
  /** It is a manual run from before a reset, and was recorded as lost. */
  lostInReset: 'l',
  /** It waits at a gate, in the store. */
  waits: 'w',
  /** It was claimed too early, too late or from outdated facts. The instance must load it and decide again. */
  again: 'a',
  /** Another instance or an edit was first, or Redis lacks its replicas. */
  refused: '-',
} as const;

/** What both languages must agree on. A script gets this with `require('format')`. */
export const FOR_LUA = {
  VERSION: String(FORMAT_VERSION),
  META,
  RECORD,
  STATE,
  POLICY,
  EVENT,
  LAST_CLAIM,
  LIMIT,
  PACE,
  WAIT,
  CALLBACK,
  CHAIN,
  TURN,
  AUDIT,
  STRETCH_LENGTHS,
  NEVER,
  STAMP_LENGTH,
  MOST_COUNTED,
  CALENDAR_WARNING: WARNING_DAYS * DAY,
  ANSWERS,
  RETENTION: { ...DEFAULT_RETENTION, age: parseDuration(DEFAULT_RETENTION.age) },
};
