import { permissionsInWords, ROLES, type Token } from '../../model/access.ts';
import { wordsIn } from '../form/text.ts';
import type { PageRequest } from '../page-request.ts';
import { Ask } from '../parts/buttons.tsx';
import { Field } from '../parts/fields.tsx';
import { Empty, Headings, Layout, type Markup } from '../parts/layout.tsx';
import { Ago } from '../parts/time.tsx';

const LISTS = {
  sources: ['Sources', 'The sources whose schedules it may change. A name may end in *'],
  pools: ['Pools', 'The default is the pool "default"'],
  secrets: ['Secrets', 'Such as BILLING_*. The default is none'],
  handlers: [
    'Handlers',
    'The functions that it may call in a service that embeds cronce. The default is none',
  ],
  shared: ['Shared sources', 'Other sources, whose limits, calendars and schedules it may name'],
} as const;

export async function tokensPage(request: PageRequest, created?: Token & { token: string }): Promise<Markup> {
  const { items } = await request.control.tokens.list();
  return (
    <Layout request={request} title="Tokens" section="tokens">
      <h1>Tokens</h1>
      {created && (
        <p class="notice warn" role="status">
          Copy the token of {created.name} now. It is not shown again:{' '}
          <code id="secret">{created.token}</code>
        </p>
      )}
      <section class="card">
        {items.length === 0 ? (
          <Empty>There are no named tokens.</Empty>
        ) : (
          <table>
            <Headings names={['Name', 'May', 'Last used', 'Expires']} actions />
            <tbody>
              {items.map((token) => (
                <TokenRow request={request} token={token} />
              ))}
            </tbody>
          </table>
        )}
      </section>
      <form method="post" action="tokens" class="card stack">
        <h2>Create a token</h2>
        <Field request={request} name="name" label="Name" input={{ required: true }} />
        <Field
          request={request}
          name="role"
          label="Role"
          choices={ROLES}
          value="viewer"
          hint="A viewer reads. An operator also runs and pauses. An editor defines its own sources' schedules. An admin does everything"
        />
        <Field
          request={request}
          name="expiresAt"
          label="Expires"
          hint="Such as 90d, or 2027-12-31. Leave it empty for no expiry"
        />
        <div class="stack for-editor">
          <h3>What the editor may use</h3>
          {Object.entries(LISTS).map(([name, [label, hint]]) => (
            <Field request={request} name={name} label={label} hint={hint} />
          ))}
          <Field
            request={request}
            name="commands"
            label="Commands"
            choices={['no', 'yes']}
            value="no"
            hint="A command gives its author a shell on the instance"
          />
        </div>
        <p class="actions">
          <button class="primary">Create</button>
        </p>
      </form>
    </Layout>
  );
}

function TokenRow({ request, token }: { request: PageRequest; token: Token }): Markup {
  const { name, role, createdBy, lastUsedAt, expiresAt } = token;
  const when = (at: string | undefined): Markup | string =>
    at ? <Ago at={at} request={request} /> : 'never';
  return (
    <tr>
      <td class="name">
        {name}
        <small>made by {createdBy}</small>
      </td>
      <td>
        {role}
        <small>{permissionsInWords(token)}</small>
      </td>
      <td class="figure" data-label="Last used">
        {when(lastUsedAt)}
      </td>
      <td class="figure" data-label="Expires">
        {when(expiresAt)}
      </td>
      <td>
        <Ask
          id={`revoke-${name}`}
          label="Revoke"
          title={`Revoke ${name}`}
          action={`tokens/${name}/revoke`}
          confirm="Revoke it"
          danger
        >
          <p>It stops working at once, and so do the sessions that it signed in.</p>
        </Ask>
      </td>
    </tr>
  );
}

export async function createToken(request: PageRequest): Promise<Markup> {
  const { control, form, caller } = request;
  const lists = Object.keys(LISTS).flatMap((name) =>
    form[name]?.trim() ? [[name, wordsIn(form[name])]] : [],
  );
  const asked = {
    name: form.name?.trim(),
    role: form.role,
    expiresAt: form.expiresAt?.trim() || undefined,
    commands: form.commands === 'yes' || undefined,
    ...(Object.fromEntries(lists) as object),
  };
  return tokensPage({ ...request, form: {} }, await control.tokens.create(asked, caller));
}

export async function revokeToken({ control, param, caller, goTo }: PageRequest): Promise<Response> {
  await control.tokens.revoke(param, caller);
  return goTo('tokens');
}
