import { createHmac } from 'node:crypto';

/** What cronce would send for a schedule, for the contenders that have to build it themselves. */
export function requestFor({ name, json, signed }, id, scheduledFor) {
  const headers = { 'idempotency-key': id, 'cronce-schedule': name, 'cronce-scheduled-for': scheduledFor };
  if (!json) return { method: 'POST', headers };
  const body = JSON.stringify({ ...json, date: scheduledFor });
  headers['content-type'] = 'application/json';
  if (signed) {
    const [secret, timestamp] = [process.env.CRONCE_SECRET_BENCH, String(Math.floor(Date.now() / 1000))];
    const signature = createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('base64');
    Object.assign(headers, {
      'x-api-key': secret,
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${signature}`,
    });
  }
  return { method: 'POST', headers, body };
}
