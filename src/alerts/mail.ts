import { hostname } from 'node:os';
import { createTransport } from 'nodemailer';
import { isLoopback } from '../model/loopback.ts';
import type { Message } from './message.ts';

export interface Envelope {
  smtpUrl: string;
  from?: string;
  to: string;
}

/** Resolves to the recipients that the server refused, with its answers. It rejects if nobody got the mail. */
export async function sendMail(
  { smtpUrl, from = `cronce@${hostname()}`, to }: Envelope,
  { id, subject, body }: Message,
  limit: number,
): Promise<Map<string, string>> {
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
  const { rejectedErrors = [] } = await transport.sendMail(mail).finally(() => transport.close());
  return new Map(rejectedErrors.map(({ recipient, message }) => [recipient!, message]));
}

/** By default, nodemailer sends the password without TLS to any server that does not offer STARTTLS. */
function wouldExposePassword(smtpUrl: string): boolean {
  const url = URL.parse(smtpUrl);
  return Boolean(url?.password) && !isLoopback(url!.hostname) && !url!.searchParams.has('requireTLS');
}
