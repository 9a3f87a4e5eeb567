import { z } from 'zod';
import { parsedText, word } from '../../model/fields.ts';
import { LIMITS } from '../../model/limits.ts';
import { Refusal } from '../../model/refusal.ts';
import { PLACEHOLDER } from '../placeholders.ts';

export const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const CONNECTION_HEADERS = /^(connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;

export const httpUrl = parsedText((text) => {
  // A secret may supply the start of the URL, or all of it.
  if (/^\{\{ *secret\./.test(text)) return;
  const sample = text.replace(PLACEHOLDER, '0');
  if (!/^https?:\/\//i.test(sample) || !URL.canParse(sample)) {
    throw new Refusal('invalid', 'must be a URL that starts with http:// or https://');
  }
}, LIMITS.url);

const headers = z.record(
  z
    .string()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name')
    .refine((name) => !CONNECTION_HEADERS.test(name), 'is set by cronce, as part of the connection'),
  z.string().regex(HEADER_VALUE, 'must be one line of Latin-1 text'),
);

export const httpSchema = z
  .strictObject({
    type: z.literal('http'),
    url: httpUrl,
    method: word(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']).default('POST'),
    headers: headers.optional(),
    body: z.string().optional(),
    json: z.unknown().optional(),
  })
  .refine(({ body, json }) => body === undefined || json === undefined, {
    path: ['json'],
    error: 'give body or json, not both',
  });

export type HttpAction = z.output<typeof httpSchema>;
