import type { Message } from './message.ts';

// Formats a message for each chat service. Users' text in it must not add formatting or links, or mention anyone.

/** In characters. Teams takes 28 KB in all, and JSON may spend six bytes on one character. */
const LONGEST = { slack: 12_000, teams: 4000, discord: 2000 };
const DISCORD_NO_PREVIEWS = 4;

function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1).replace(/\p{Surrogate}$/u, '')}…` : text;
}

export function forSlack({ subject, body }: Message): object {
  const text = shortened(`*${subject}*\n${body}`, LONGEST.slack)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<!\w)@(?=\w)/g, '@\u200b');
  return { text };
}

/** A `TextRun` is plain text, where a `TextBlock` would be Markdown. */
export function forTeams({ subject, body, link }: Message): object {
  const paragraph = (text: string, weight?: string): object => ({
    type: 'RichTextBlock',
    inlines: [{ type: 'TextRun', text, weight }],
  });
  const content = {
    type: 'AdaptiveCard',
    version: '1.2',
    body: [paragraph(subject, 'Bolder'), paragraph(shortened(body, LONGEST.teams))],
    actions: link ? [{ type: 'Action.OpenUrl', title: 'Open in cronce', url: link }] : [],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }],
  };
}

/** A code block is plain text, so long as nothing in it can close it. */
export function forDiscord({ subject, body, link = '' }: Message): object {
  const [before, after] = ['```\n', `\n\`\`\`\n${link}`];
  const text = `${subject}\n${body}`.replaceAll('`', '`\u200b');
  return {
    content: before + shortened(text, LONGEST.discord - before.length - after.length) + after,
    allowed_mentions: { parse: [] },
    flags: DISCORD_NO_PREVIEWS,
  };
}
