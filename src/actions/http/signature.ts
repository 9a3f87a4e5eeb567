import { createHmac } from 'node:crypto';
import { misconfigured } from '../action-error.ts';

export const SIGNING_SECRET = /^(?:whsec_)?((?:[A-Za-z\d+/]{4})+(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/;
export const SIGNING_SECRET_FORM =
  'must be "whsec_" and then base64, such as from: echo whsec_$(openssl rand -base64 32)';

/** The headers of the Standard Webhooks specification. */
export function signatureHeaders(secret: string, key: string, body = ''): Record<string, string> {
  const encoded = SIGNING_SECRET.exec(secret)?.[1];
  if (!encoded) throw misconfigured(`the signing secret ${SIGNING_SECRET_FORM}`);
  // The specification forbids dots in the id, since they separate what is signed.
  const [id, timestamp] = [key.replaceAll('.', '~'), String(Math.floor(Date.now() / 1000))];
  const signature = createHmac('sha256', Buffer.from(encoded, 'base64'))
    .update(`${id}.${timestamp}.${body}`)
    .digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}
