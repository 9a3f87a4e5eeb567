import cronstrue from 'cronstrue';
import { LRUCache } from 'lru-cache';
import { listOf, type TimingFields } from '../model/schedule.ts';
import { parseCron } from './cron-expression.ts';
import { type Field, FIELDS, type FieldValues } from './cron-field.ts';
import { formatIn } from './instant.ts';
import { parseInterval } from './interval.ts';

const ROLLS = {
  skip: '',
  preceding: 'the open day before',
  following: 'the next open day',
  'modified-preceding': 'the open day before, within its month',
  'modified-following': 'the next open day, within its month',
};

/** A timing in words, without its zone. It never throws, since one odd schedule must not break a list. */
export function describeTiming(fields: Omit<TimingFields, 'enabled'>): string {
  try {
    return nominalInWords(fields) + calendarInWords(fields);
  } catch {
    return fields.cron ?? fields.every ?? fields.at ?? '';
  }
}

/** A timing in words, with its zone where that matters. */
export function describeSchedule(fields: TimingFields): string {
  const { every, at, startAt, calendar, timezone } = fields;
  const { days, months } = every !== undefined && startAt ? parseInterval(every) : {};
  const isRealTime = every !== undefined && calendar === undefined && !(days ?? months);
  return at !== undefined || isRealTime ? describeTiming(fields) : `${describeTiming(fields)} (${timezone})`;
}

function nominalInWords({ cron, every, at, startAt, timezone }: Omit<TimingFields, 'enabled'>): string {
  if (cron !== undefined) return descriptions.memo(cron);
  if (at !== undefined) return `Once, on ${formatIn(timezone, Date.parse(at))} ${timezone}`;
  const { days, months } = parseInterval(every!);
  return startAt && (days ?? months)
    ? `Every ${every} from ${formatIn(timezone, Date.parse(startAt))}`
    : `Every ${every}`;
}

function calendarInWords({ calendar, roll = 'skip', businessDay }: Omit<TimingFields, 'enabled'>): string {
  if (calendar === undefined) return '';
  const names = listOf(calendar).join(' and ');
  if (businessDay !== undefined)
    return `, on the ${[businessDay].flat().map(placeInWords).join(' and ')} business day of the month in ${names}`;
  return roll === 'skip'
    ? `, on days that are open in ${names}`
    : `, or on ${ROLLS[roll]}, if that day is closed in ${names}`;
}

function placeInWords(place: number): string {
  const size = Math.abs(place);
  const ordinal = size + (Math.floor(size / 10) === 1 ? 'th' : (['th', 'st', 'nd', 'rd'][size % 10] ?? 'th'));
  return place > 0 ? ordinal : place === -1 ? 'last' : `${ordinal} last`;
}

// Cached, because a list of schedules repeats its expressions and each description takes about 0.1 ms.
const descriptions = new LRUCache<string, string>({ max: 10_000, memoMethod: describeCron });

function describeCron(cron: string): string {
  // Describe the values that match, not the text. cronstrue would wrongly call "*/45" "every 45 minutes".
  const parsed = parseCron(cron);
  const [second, minute, hour, month] = (['second', 'minute', 'hour', 'month'] as const).map((key) =>
    spell(parsed[key], FIELDS[key]),
  );
  const inWords = (day: string, weekday: string): string =>
    cronstrue.toString(`${second === '0' ? '' : second} ${minute} ${hour} ${day} ${month} ${weekday}`, {
      use24HourTimeFormat: true,
    });
  const alone = (day: string, weekday: string): string =>
    cronstrue.toString(`* * ${day} * ${weekday}`).replace(/^Every minute, (only )?(on )?/, '');

  // cronstrue takes only one special item in a field, so each is described by itself.
  const [days, weekdays] = [itemsOf(parsed.day, FIELDS.day), itemsOf(parsed.weekday, FIELDS.weekday)];
  const isEveryDay = [days, weekdays].map((items) => items[0] === '*');
  if (parsed.bothDays ? isEveryDay.every(Boolean) : isEveryDay.some(Boolean)) return inWords('*', '*');
  const also = (texts: string[]): string => texts.map((text) => `, and also on ${text}`).join('');
  const onWeekdays = weekdays.map((item) => alone('*', item));
  if (isEveryDay[0]) return inWords('*', weekdays[0]!) + also(onWeekdays.slice(1));
  const onDays = inWords(days[0]!, '*') + also(days.slice(1).map((item) => alone(item, '*')));
  if (isEveryDay[1]) return onDays;
  return parsed.bothDays ? `${onDays}, if that is ${onWeekdays.join(' or ')}` : onDays + also(onWeekdays);
}

function itemsOf(field: FieldValues, kind: Field): string[] {
  const plain = spell(field, kind);
  return plain === '*' ? [plain] : [plain, ...field.specials].filter(Boolean);
}

function spell({ values }: FieldValues, field: Field): string {
  if (values.length === field.cycle) return '*';
  const [first = 0, second = 0] = values;
  const step = second - first;
  const even = values.length > 2 && values.every((value, index) => value === first + index * step);
  if (even && step === 1) return `${first}-${values.at(-1)}`;
  if (even && first === 0 && step * values.length === field.cycle) return `*/${step}`;
  return values.join(',');
}
