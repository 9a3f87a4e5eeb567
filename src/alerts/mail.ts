import { hostname } from 'node:os';
import { createTransport } from 'nodemailer';
import { isLoopback } from '../model/loopback.ts';
import type { Message } from './message.ts';

export interface Envelope {
  smtpUrl: string;
  from?: string;
  to: string;
}

export async function sendMail(
  { smtpUrl, from = `cronce@${hostname()}`, to }: Envelope,
  { id, subject, body }: Message,
  limit: number,
): Promise<void> {
  const transport = createTransport({
    url: smtpUrl,
    requireTLS: wouldExposePassword(smtpUrl) || undefined,
    connectionTimeout: limit,
    greetingTimeout: limit,
    socketTimeout: limit,
  });
  const mail = {
    from,
    to,
    subject: `[cronce] ${subject}`,
    text: body,
    messageId: `<${id}@cronce>`,
    headers: { 'Auto-Submitted': 'auto-generated' },
  };
  await transport.sendMail(mail).finally(() => transport.close());
}

/** Left to itself, nodemailer signs in without TLS wherever it is not offered STARTTLS. */
function wouldExposePassword(smtpUrl: string): boolean {
  const url = URL.parse(smtpUrl);
  return Boolean(url?.password) && !isLoopback(url!.hostname) && !url!.searchParams.has('requireTLS');
}
