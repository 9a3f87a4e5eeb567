import { mayOperate } from '../../model/access.ts';
import { isFinished, isUnresolved } from '../../model/occurrence.ts';
import {
  durationOf,
  latenessOf,
  OUTLOOK,
  roughly,
  safetyOf,
  standingOf,
  whatHappened,
} from '../../model/words.ts';
import { Acknowledge, RecoveryLinks } from '../parts/buttons.tsx';
import { Field, Hidden } from '../parts/fields.tsx';
import { Empty, Facts, Layout, type Markup } from '../parts/layout.tsx';
import { Output, Step } from '../parts/output.tsx';
import { Badge, toneOf } from '../parts/state.tsx';
import { stretchSection } from '../parts/stretch.tsx';
import { Ago, When } from '../parts/time.tsx';
import { occurrencePath, schedulePath, type PageRequest } from '../page-request.ts';

export async function occurrencePage(request: PageRequest): Promise<Markup> {
  const { control, may } = request;
  const occurrence = await control.occurrences.get(request.param);
  const { id, outcome, failure, scheduledFor, through, startedAt, requestedBy, result, steps, output, note } =
    occurrence;
  // Its schedule may have been deleted.
  const [schedule, { items: reruns, advice }] = await Promise.all([
    control.schedules.get(occurrence.schedule).catch(() => undefined),
    // Each occurrence of a stretch has its own runs, and its own advice.
    through ? { items: [], advice: undefined } : control.occurrences.rerunsOf(occurrence),
  ]);
  const timezone = schedule?.timezone;
  const operates = schedule ? mayOperate(request.caller, schedule.source) : may('operator');
  const [path, finished, duration] = [occurrencePath(id), isFinished(outcome), durationOf(occurrence)];
  const stretch = through && (await stretchSection(request, occurrence, { timezone, operates }));
  const standing = standingOf(occurrence);

  return (
    <Layout request={request} title={`${occurrence.schedule} ${outcome}`} live>
      <div id="summary" data-live>
        <div class="heading">
          <h1>
            <a href={schedulePath(occurrence.schedule)}>{occurrence.schedule}</a> <Badge state={outcome} />
          </h1>
          {operates && !finished && (
            <form method="post" action={`${path}/cancel`}>
              <button class="danger" disabled={occurrence.cancelledBy !== undefined && !occurrence.reportBy}>
                {!occurrence.cancelledBy
                  ? 'Cancel it'
                  : occurrence.reportBy
                    ? 'Close it without its report'
                    : 'Stopping…'}
              </button>
            </form>
          )}
          {operates && finished && !through && (
            <div class="actions">
              {schedule && (
                <a class="button" href={`${path}/run`}>
                  Run for this date…
                </a>
              )}
              {isUnresolved(occurrence) && <Acknowledge id={id} what="this occurrence" />}
            </div>
          )}
          {operates && through && isUnresolved(occurrence) && (
            <RecoveryLinks filters={{ schedule: occurrence.schedule, since: scheduledFor, until: through }} />
          )}
        </div>
        <section class={`card verdict ${toneOf(outcome)}`}>
          <p class="lead">{whatHappened(occurrence)}</p>
          {failure && (
            <Facts
              of={{
                'Will the next one do better?': (
                  <>
                    {OUTLOOK[failure.class]}
                    <small>
                      class {failure.class} · code {failure.code}
                    </small>
                  </>
                ),
                'Is it safe to run by hand?': (
                  <>
                    {safetyOf(failure, advice)}
                    <small>effect {failure.effect}</small>
                  </>
                ),
                'Has it been dealt with?': standing && <span id="standing">{standing}</span>,
              }}
            />
          )}
        </section>
        <section class="card">
          <Facts
            of={{
              'Scheduled for': <When at={scheduledFor} request={request} timezone={timezone} />,
              Through: through && <When at={through} request={request} timezone={timezone} />,
              'Asked for': requestedBy && (
                <>
                  by {requestedBy}
                  {occurrence.forced && ', with force,'}{' '}
                  <Ago at={occurrence.requestedAt!} request={request} />
                  {occurrence.for && (
                    <small>
                      for <a href={occurrencePath(occurrence.for)}>{occurrence.for}</a>
                      {occurrence.catchUp && (
                        <>
                          , in <a href={`catch-ups/${occurrence.catchUp}`}>a catch-up</a>
                        </>
                      )}
                    </small>
                  )}
                </>
              ),
              Timeline: startedAt && (
                <>
                  waited {roughly(latenessOf(occurrence)!)}
                  {duration !== undefined
                    ? `, ran ${roughly(duration)}`
                    : !finished &&
                      `, running for ${roughly(Math.max(request.now - Date.parse(startedAt), 0))}`}
                  <small>on instance {occurrence.instance}</small>
                </>
              ),
              Answer:
                result &&
                Object.entries(result)
                  .map(([name, value]) => `${name} ${value}`)
                  .join(', '),
              [occurrence.for ? 'Other runs for the same date' : 'Run by hand']:
                reruns.length > 0 &&
                reruns.map((rerun) => (
                  <div>
                    <a href={occurrencePath(rerun.id)}>by {rerun.requestedBy}</a>{' '}
                    <Badge state={rerun.outcome} />
                  </div>
                )),
              Id: (
                <>
                  <code>{id}</code>
                  <small>revision {occurrence.revision}</small>
                </>
              ),
            }}
          />
        </section>
        {stretch}
        {steps
          ? steps.map((step) => <Step step={step} />)
          : startedAt && (
              <section class="card">
                <h2>Output</h2>
                {output ? (
                  <Output text={output} />
                ) : (
                  <Empty>{finished ? 'It had no output.' : 'No output so far.'}</Empty>
                )}
              </section>
            )}
      </div>
      {(note || operates) && (
        <section class="card">
          <h2>
            Note{' '}
            {note && (
              <small>
                by {note.by} <Ago at={note.at} request={request} />
              </small>
            )}
          </h2>
          {operates ? (
            <form method="post" action={`${path}/note`} class="filters" autocomplete="off">
              <Hidden values={{ seen: note?.at }} />
              <div class="grow">
                <Field
                  request={request}
                  name="note"
                  label="What you found, for whoever looks next"
                  value={note?.text}
                  input={{ required: true, maxlength: 1000 }}
                />
              </div>
              <button>Save note</button>
            </form>
          ) : (
            <p>{note!.text}</p>
          )}
        </section>
      )}
    </Layout>
  );
}
