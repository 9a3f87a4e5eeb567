import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { makeCertificate } from '../support/tls.ts';

async function listen(scope, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A real OpenID Connect provider, on another site than 127.0.0.1. Its page asks only for a key of `accounts`. */
export async function startProvider(scope, { accounts, callbacks }) {
  const server = createServer();
  const issuer = `http://localhost:${await listen(scope, server)}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'cronce', client_secret: 'a secret/+&', redirect_uris: callbacks }],
    claims: { email: ['email', 'email_verified'], groups: ['groups'], profile: ['preferred_username'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    cookies: { keys: ['key'] },
    jwks: {
      keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })],
    },
    ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({ sub: accountId, ...accounts[accountId] }),
    }),
  });
  const [answer, asked] = [provider.callback(), []];
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return answer(request, response);
    const { params } = await provider.interactionDetails(request, response);
    if (request.method === 'GET') {
      asked.push(params);
      return response
        .setHeader('content-type', 'text/html')
        .end('<form method=post><input name=account aria-label=Account>');
    }
    const accountId = new URLSearchParams(await text(request)).get('account');
    if (!accounts[accountId])
      return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: 'cronce' });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, asked };
}

/** Ends TLS, and passes requests on as a plain proxy does: with the target's own Host, and no forwarding header. */
export async function startTlsProxy(scope, route) {
  const server = createSecureServer(makeCertificate(scope), (request, response) => {
    const target = new URL(route(request.url));
    const headers = { ...request.headers, host: target.host };
    request.pipe(
      send(target, { method: request.method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ).on('error', () => response.destroy()),
    );
  });
  return `https://127.0.0.1:${await listen(scope, server)}`;
}
