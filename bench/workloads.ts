import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

const ZONES = ['Europe/London', 'America/New_York', 'Asia/Tokyo', 'Australia/Sydney'];
const ALL_ZONES = Intl.supportedValuesOf('timeZone').filter((zone) => zone.includes('/'));

/** As a real receiver gets them: each with a JSON body of its own. `pace` is how the receiver answers. */
const real =
  (originOf, pace, fields = {}) =>
  (index, seconds, origins) => ({
    cron: `${seconds} * * * * *`,
    timezone: ZONES[index % ZONES.length],
    url: `${originOf(origins, index)}/${pace}/customers/${index}`,
    json: {
      customer: `cus_${index}`,
      plan: ['basic', 'team'][index % 2],
      amount: 900 + index,
      currency: 'EUR',
    },
    ...fields,
  });

/** Each gives the timing and the URL of schedule number `index`. All are due together whenever `seconds` matches. */
export const WORKLOADS = {
  zones: (index, seconds, origins) => ({
    cron: `${seconds} * * * * *`,
    timezone: ZONES[index % ZONES.length],
    url: `${origins.plain[0]}/customers/${index}`,
  }),
  utc: (index, seconds, origins) => ({
    cron: `${seconds} * * * * *`,
    url: `${origins.plain[0]}/customers/${index}`,
  }),

  /** Every expression differs, in its hours and in its days. Each matches for the next two hours in its own zone. */
  mixed(index, seconds, origins) {
    const random = xoroshiro128plus(Math.imul(index + 1, 2_654_435_761));
    const timezone = ALL_ZONES[index % ALL_ZONES.length];
    const soon = [0, 1, 2].map((hours) => wallClock(timezone, Date.now() + hours * 3_600_000));
    const list = (own, min, max) =>
      [...new Set([...own, ...[0, 1, 2].map(() => uniformInt(random, min, max))])]
        .toSorted((a, b) => a - b)
        .join(',');
    const [hours, days] = [
      list(
        soon.map((wall) => wall.getUTCHours()),
        0,
        23,
      ),
      list(
        soon.map((wall) => wall.getUTCDate()),
        1,
        28,
      ),
    ];
    return {
      cron: `${seconds} * ${hours} ${days} * *`,
      timezone,
      url: `${origins.plain[index % origins.plain.length]}/customers/${index}`,
    };
  },

  https: real(({ secure }) => secure[0], 'slow'),
  signed: real(({ secure }) => secure[0], 'slow', { signed: true }),
  origins: real(({ secure }, index) => secure[index % secure.length], 'slow'),
  distant: real(({ distant }) => distant, 'quick'),
  slow: real(({ plain }) => plain[0], 'slow'),
  varied: real(({ plain }) => plain[0], 'varied'),

  handlers: (index, seconds) => ({ cron: `${seconds} * * * * *`, timezone: ZONES[index % ZONES.length] }),
};

const clocks = new Map();

function wallClock(timeZone, instant) {
  if (!clocks.has(timeZone))
    clocks.set(timeZone, new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' }));
  return new Date(`${clocks.get(timeZone).format(instant).replace(' ', 'T')}Z`);
}

/** `period` is in seconds, and divides a minute. */
export function schedulesFor(workload, count, period, origins) {
  return Array.from({ length: count }, (_, index) => ({
    name: `customer-${index}`,
    ...WORKLOADS[workload](index, period === 60 ? '0' : `*/${period}`, origins),
  }));
}

export function asDefinition({ url, json, signed, ...schedule }) {
  if (!url) return { ...schedule, action: { type: 'handler', handler: 'empty' } };
  const secret = '{{secret.BENCH}}';
  const signing = signed && { signingSecret: secret, headers: { 'X-Api-Key': secret } };
  return {
    ...schedule,
    action: { type: 'http', url, json: json && { ...json, date: '{{scheduledFor}}' }, ...signing },
  };
}
