import { withQuery } from '../page-request.ts';
import { asSentence, Document, type Markup } from '../parts/layout.tsx';

interface SignInProps {
  base: string;
  next?: string;
  error?: string;
  /** Of the OpenID Connect provider, if there is one. */
  issuer?: string;
}

export function SignInPage({ base, next, error, issuer }: SignInProps): Markup {
  return (
    <Document base={base} title="Sign in">
      <main class="narrow">
        <h1>Sign in to cronce</h1>
        {error && (
          <p class="notice bad" role="alert">
            {asSentence(error)}
          </p>
        )}
        {issuer && (
          <p class="card stack">
            <a class="button primary" href={withQuery('sign-in/oidc', { next })} autofocus>
              Sign in with {new URL(issuer).hostname}
            </a>
          </p>
        )}
        <form method="post" action="sign-in" class="card stack">
          <input type="hidden" name="next" value={next} />
          <label>
            Token
            <input
              type="password"
              name="token"
              required
              autofocus={!issuer}
              autocomplete="current-password"
            />
          </label>
          <button class={issuer ? undefined : 'primary'}>Sign in</button>
        </form>
        <p class="quiet">
          On the server's host, <code>cronce dashboard</code> prints a link that signs you in. An admin can
          make you a token with <code>cronce token create</code>.
        </p>
      </main>
    </Document>
  );
}

/** Holds a form that was sent with no session, so that nothing which was typed is lost. */
export function SessionEndedPage({
  base,
  action,
  form,
}: {
  base: string;
  action: string;
  form: Record<string, string>;
}): Markup {
  return (
    <Document base={base} title="Your session has ended">
      <main class="narrow">
        <h1>Your session has ended</h1>
        <form method="post" action={action} class="card stack">
          <p class="notice bad" role="alert">
            Nothing was saved or started. This page keeps what you sent.
          </p>
          <p>
            <a href="./" target="_blank">
              Sign in again in a new tab
            </a>
            , and then come back here.
          </p>
          {Object.entries(form).map(([name, value]) => (
            <input type="hidden" name={name} value={value} />
          ))}
          <button class="primary">Send it again</button>
        </form>
      </main>
    </Document>
  );
}
