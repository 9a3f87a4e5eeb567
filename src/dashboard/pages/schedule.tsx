import { stringify } from 'yaml';
import { lastFailureOf } from '../../model/health.ts';
import { summarize } from '../../actions/parts.ts';
import { visibleTo } from '../../api/visible.ts';
import { mayEdit, mayOperate } from '../../model/access.ts';
import { unlessAbsent } from '../../model/refusal.ts';
import { definitionIn, listOf } from '../../model/schedule.ts';
import {
  amount,
  durationOf,
  latenessOf,
  OUTLOOK,
  timingInWords,
  waitingInWords,
  whatHappened,
} from '../../model/words.ts';
import type { Schedule } from '../../scheduler/definition.ts';
import { obstaclesTo } from '../../scheduler/obstacles.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { inZone } from '../../timing/instant.ts';
import { periodOf } from '../../timing/period.ts';
import { Delete, RecoveryLinks, RunAndPause } from '../parts/buttons.tsx';
import { Changes, MOST_CHANGES } from '../parts/changes.tsx';
import { Trend } from '../parts/charts.tsx';
import { historySection } from '../parts/history.tsx';
import { Facts, Layout, type Markup } from '../parts/layout.tsx';
import { Months } from '../parts/months.tsx';
import { Pauses } from '../parts/pauses.tsx';
import { Condition } from '../parts/state.tsx';
import { When } from '../parts/time.tsx';
import { occurrencePath, schedulePath, type PageRequest, withQuery } from '../page-request.ts';

const PLOTTED = 100;

export async function schedulePage(request: PageRequest): Promise<Markup | Response> {
  const { control, param: name, caller, zone } = request;
  const changes = await control.schedules.changes(name, { limit: MOST_CHANGES + 1 });
  const found = await control.schedules.get(name).catch(unlessAbsent);
  // The schedule has been deleted, so only its history can be shown.
  if (!found) return request.goTo(withQuery('occurrences', { schedule: name }));

  const [schedule, operates] = [visibleTo(caller, found), mayOperate(caller, found.source)];
  const { timezone, paused, nextAt, lastSuccessAt, cron, tags } = schedule;
  // Shown until the new timing has had its first real occurrence.
  const timing = changes.items.find((change) => change.timing)?.timing;
  const notable =
    timing && timing.after === nextAt && timing.skipped.length + timing.missed.length > 0 && timing;
  const [[recent = []], trouble, history, status] = await Promise.all([
    control.schedules.recent([name], PLOTTED),
    schedule.health === 'healthy'
      ? undefined
      : lastFailureOf(name, (query) => control.occurrences.list(query)),
    historySection({ request, path: schedulePath(name), schedule }),
    control.status(),
  ]);

  return (
    <Layout request={request} title={name} live>
      <div id="summary" data-live>
        <div class="heading">
          <h1>
            {name} <Condition schedule={schedule} />
          </h1>
          <div class="actions">
            {operates && <RunAndPause request={request} schedule={schedule} />}
            {operates && paused && (
              <a class="button" href={`${schedulePath(name)}/pause`}>
                Add a pause…
              </a>
            )}
            {mayEdit(caller, schedule.source) && (
              <>
                <a class="button" href={`${schedulePath(name)}/edit`}>
                  Edit
                </a>
                <Delete schedule={schedule} />
              </>
            )}
          </div>
        </div>
        {schedule.description && <p class="lead">{schedule.description}</p>}
        {obstaclesTo(schedule, status).map((obstacle) => (
          <p class="notice bad">
            <strong>Problem:</strong> {obstacle}
          </p>
        ))}
        {trouble?.failure && (
          <p class={`notice ${schedule.health === 'unhealthy' ? 'bad' : 'warn'}`}>
            {whatHappened(trouble)} {OUTLOOK[trouble.failure.class]}{' '}
            <a href={occurrencePath(trouble.id)}>See this occurrence</a>
          </p>
        )}
        {schedule.waiting && (
          <p class="notice warn" id="wait">
            {waitingInWords(schedule.waiting, inZone(timezone))}
          </p>
        )}
        {notable && (
          <p class="notice warn" id="timing">
            {timingInWords(notable, inZone(timezone)).join(' ')}
          </p>
        )}
        {schedule.unresolved > 0 && (
          <div class="notice bad heading" id="unresolved">
            <a href={withQuery(schedulePath(name), { unresolved: 'true' })}>
              {amount(schedule.unresolved, 'unresolved occurrence')}
            </a>
            {operates && <RecoveryLinks filters={{ schedule: name }} />}
          </div>
        )}
        <Pauses request={request} schedule={schedule} />
        <section class="card">
          <Facts
            of={{
              When: (
                <>
                  {describeSchedule(schedule)}
                  {cron && (
                    <small>
                      <code>{cron}</code>
                    </small>
                  )}
                </>
              ),
              Next: nextAt ? (
                <When at={nextAt} request={request} timezone={timezone} />
              ) : paused ? (
                'Not until it is resumed'
              ) : (
                'No further occurrence'
              ),
              'Last success': lastSuccessAt ? (
                <When at={lastSuccessAt} request={request} timezone={timezone} />
              ) : (
                'None yet'
              ),
              Action: <code class="clamp">{summarize(schedule.action)}</code>,
              Needs: listOf(schedule.limit).length + listOf(schedule.after).length > 0 && (
                <Needs schedule={schedule} />
              ),
              Starting: (
                <>
                  Timeout {schedule.timeout}
                  <small>
                    starts within {schedule.startWithin} · overlap {schedule.overlap} · recovery{' '}
                    {schedule.recovery} · pool {schedule.pool}
                  </small>
                </>
              ),
              Tags: tags.length > 0 && (
                <span class="chips">
                  {tags.map((tag) => (
                    <a class="chip" href={withQuery('', { tag })}>
                      #{tag}
                    </a>
                  ))}
                </span>
              ),
            }}
          />
        </section>
        {schedule.at === undefined && (schedule.calendar !== undefined || periodOf(schedule)) && (
          <Months schedule={schedule} now={request.now} />
        )}
        <div class="pair">
          <Trend title="Duration" occurrences={recent} measure={durationOf} zone={zone} />
          <Trend title="Lateness" occurrences={recent} measure={latenessOf} zone={zone} />
        </div>
      </div>
      <section class="card">
        <h2>History</h2>
        {history}
      </section>
      <div class="pair" id="definition" data-live>
        <section class="card">
          <h2>
            Changes{' '}
            <small>
              <a href={withQuery('audit', { schedule: name })}>See the audit</a>
            </small>
          </h2>
          <Changes request={request} changes={changes.items} timezone={timezone} />
        </section>
        <section class="card">
          <h2>
            Definition{' '}
            <small>
              revision {schedule.revision}, from {schedule.source}
            </small>
          </h2>
          <pre tabindex={0}>{stringify(definitionIn(schedule), { lineWidth: 0 })}</pre>
        </section>
      </div>
    </Layout>
  );
}

function Needs({ schedule: { limit, after } }: { schedule: Schedule }): Markup {
  return (
    <span class="chips">
      {listOf(after).map((name) => (
        <a class="chip" href={schedulePath(name)}>
          after {name}
        </a>
      ))}
      {listOf(limit).map((name) => (
        <a class="chip" href="waiting">
          limit {name}
        </a>
      ))}
    </span>
  );
}
