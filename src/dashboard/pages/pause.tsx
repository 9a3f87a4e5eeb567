import type { PauseRequest } from '../../scheduler/control/requests.ts';
import { type PageRequest, schedulePath, withQuery } from '../page-request.ts';
import { PauseFields } from '../parts/buttons.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';

// A schedule's name is in the path. A tag is in the query, because it may contain characters such as "/".

function targetOf({ param, query: { tag = '' } }: PageRequest): {
  title: string;
  action: string;
  home: string;
} {
  return param
    ? { title: `Pause ${param}`, action: `${schedulePath(param)}/pause`, home: schedulePath(param) }
    : {
        title: `Pause every schedule tagged #${tag}`,
        action: withQuery('pause', { tag }),
        home: withQuery('', { tag }),
      };
}

export function pausePage(request: PageRequest): Markup {
  const { title, action, home } = targetOf(request);
  return (
    <Layout request={request} title={title}>
      <form method="post" action={action} class="card stack narrow">
        <h1>{title}</h1>
        <PauseFields request={request} />
        <p class="actions">
          <button class="primary">Pause</button>
          <a class="button" href={home}>
            Go back
          </a>
        </p>
      </form>
    </Layout>
  );
}

export async function pause(request: PageRequest): Promise<Response> {
  const { control, param, query, form, caller, goTo } = request;
  const [from, until, note, timezone] = ['from', 'until', 'note', 'timezone'].map(
    (name) => form[name]?.trim() || undefined,
  );
  const asked: PauseRequest = { from, until, note, timezone };
  await (param
    ? control.schedules.pause(param, asked, caller)
    : control.schedules.pauseTag(query.tag ?? '', asked, caller));
  return goTo(targetOf(request).home);
}

export async function resume(request: PageRequest): Promise<Response> {
  const { control, param, query, form, caller, goTo } = request;
  const asked = { planned: form.planned === 'yes' };
  await (param
    ? control.schedules.resume(param, asked, caller)
    : control.schedules.resumeTag(query.tag ?? '', asked, caller));
  return goTo(targetOf(request).home);
}
