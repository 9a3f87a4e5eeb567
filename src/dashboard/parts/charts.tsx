import { HOUR } from '../../model/duration.ts';
import type { Occurrence } from '../../model/occurrence.ts';
import { amount, roughly } from '../../model/words.ts';
import { type Forecast, FORECAST_SAMPLE, SLOT } from '../../scheduler/control/forecast.ts';
import { formatIn } from '../../timing/instant.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { occurrencePath } from '../page-request.ts';
import { Empty, type Markup } from './layout.tsx';

// Positions are percentages, so a chart fills any width while its text keeps its size.
const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;
const clock = (zone: string, instant: number): string => formatIn(zone, instant).slice(15);

export function DayAhead({
  forecast: { from, slots, crowds, estimated },
  zone,
}: {
  forecast: Forecast;
  zone: string;
}): Markup {
  const most = Math.max(...slots);
  if (most === 0) return <Empty>Nothing is due in the next 24 hours.</Empty>;
  const about = estimated ? 'about ' : '';
  const starts = slots.map((_, index) => from + index * SLOT);
  const marks = starts.filter(
    (start, index) => zoneNamed(zone).wallAt(start) % (4 * HOUR) === 0 && index < slots.length - 7,
  );
  return (
    <>
      <svg
        class="chart"
        height="96"
        role="img"
        aria-label={`Schedules that start in each quarter of an hour: at most ${about}${amount(most)}`}
      >
        {slots.map((count, index) => {
          const height = count && 2 + (count / most) * 72;
          return (
            <rect
              class={count === most && crowds.length > 0 ? 'peak' : 'bar'}
              x={percent(index / slots.length)}
              width={percent(0.74 / slots.length)}
              y={76 - height}
              height={height}
              rx="1"
            >
              <title>{`From ${clock(zone, starts[index]!)}: ${about}${amount(count, 'schedule')}`}</title>
            </rect>
          );
        })}
        <line x1="0" x2="100%" y1="76.5" y2="76.5" />
        {marks.map((start) => (
          <text x={percent((start - from) / SLOT / slots.length)} y="92">
            {clock(zone, start)}
          </text>
        ))}
      </svg>
      <p class="quiet">
        {crowds.length > 0
          ? `Most at once: ${crowds.map(({ at, count }) => `${about}${amount(count)} at ${clock(zone, at)}`).join(', ')} (${zone}). Set jitter to spread them out.`
          : 'No two schedules start together.'}
        {estimated && ` Estimated from a sample of ${amount(FORECAST_SAMPLE)}.`}
      </p>
    </>
  );
}

interface TrendProps {
  title: string;
  occurrences: Occurrence[];
  measure: (occurrence: Occurrence) => number | undefined;
  zone: string;
}

/** Plots a length of time, such as the duration, for each occurrence. A cross marks one that did not succeed. */
export function Trend({ title, occurrences, measure, zone }: TrendProps): Markup {
  const points = occurrences.flatMap((occurrence) => {
    const value = measure(occurrence);
    return value === undefined ? [] : [{ occurrence, value, at: Date.parse(occurrence.startedAt!) }];
  });
  const values = points.map(({ value }) => value).toSorted((a, b) => a - b);
  const [most, median] = [Math.max(values.at(-1) ?? 0, 1), values[Math.floor(values.length / 2)] ?? 0];
  const [first, last] = [Math.min(...points.map(({ at }) => at)), Math.max(...points.map(({ at }) => at))];
  const summary = `median ${roughly(median)}, most ${roughly(values.at(-1) ?? 0)}`;
  return (
    <section class="card">
      <h2>
        {title} {points.length > 0 && <small>{summary}</small>}
      </h2>
      {points.length === 0 ? (
        <Empty>Nothing to plot until it has run.</Empty>
      ) : (
        <svg
          class="chart"
          height="124"
          role="group"
          aria-label={`${title} of the last ${amount(points.length, 'run')}: ${summary}`}
        >
          <line class="faint" x1="0" x2="100%" y1="18.5" y2="18.5" />
          <line x1="0" x2="100%" y1="102.5" y2="102.5" />
          <text x="0" y="12">
            {roughly(most)}
          </text>
          {points.map(({ occurrence: { id, outcome }, value, at }) => {
            const [x, y] = [
              percent(0.02 + 0.96 * (last > first ? (at - first) / (last - first) : 0.5)),
              102 - (value / most) * 84,
            ];
            return (
              <a href={occurrencePath(id)} tabindex={-1}>
                {outcome === 'succeeded' ? (
                  <circle cx={x} cy={y} r="3" />
                ) : (
                  <text class="cross" x={x} y={y + 4}>
                    ✕
                  </text>
                )}
                <title>{`${formatIn(zone, at)}: ${roughly(value)}, ${outcome}`}</title>
              </a>
            );
          })}
          <text x="0" y="119">
            {formatIn(zone, first).slice(4, 20)}
          </text>
          {last > first && (
            <text class="end" x="100%" y="119">
              {formatIn(zone, last).slice(4, 20)}
            </text>
          )}
        </svg>
      )}
    </section>
  );
}
