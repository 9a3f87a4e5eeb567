import { z } from 'zod';
import { word } from '../../model/fields.ts';
import { oneOf } from '../../model/one-of.ts';
import { hasPlaceholder } from '../placeholders.ts';
import { urlField } from '../url.ts';
import { SIGNING_SECRET, SIGNING_SECRET_FORM } from './signature.ts';

export const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const CONNECTION_HEADERS = /^(connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;

export const httpUrl = urlField(['http', 'https']);
export const signingSecretField = z
  .string()
  .refine((secret) => hasPlaceholder(secret) || SIGNING_SECRET.test(secret), SIGNING_SECRET_FORM);

const text = z.string().min(1);

const oauth = z.strictObject({
  type: z.literal('oauth2'),
  tokenUrl: httpUrl,
  clientId: text,
  clientSecret: text,
  scope: text.optional(),
  params: z
    .record(text, z.string())
    .optional()
    .describe('Further fields for the token request, such as audience'),
  clientAuth: word(['basic', 'body']).default('basic').describe("Where the client's id and secret are sent"),
});

export type OAuth = z.output<typeof oauth>;

const auth = oneOf([
  z.strictObject({ type: z.literal('basic'), username: text, password: z.string() }),
  z.strictObject({
    type: z.literal('bearer'),
    token: text.regex(HEADER_VALUE, 'must be one line of Latin-1 text'),
  }),
  oauth,
]);

const headers = z.record(
  z
    .string()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name')
    .refine((name) => !CONNECTION_HEADERS.test(name), 'is set by cronce, because it controls the connection'),
  z.string().regex(HEADER_VALUE, 'must be one line of Latin-1 text'),
);

export const httpSchema = z
  .strictObject({
    type: z.literal('http'),
    url: httpUrl,
    method: word(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']).default('POST'),
    headers: headers.optional(),
    body: z.string().optional(),
    json: z
      .unknown()
      .refine(
        (value) => typeof value !== 'string' || !/^\s*(\{\s*"|\[\s*["{\d])/.test(value),
        'is JSON as text, which would be sent as one string; give the value itself, or give the text as body',
      )
      .optional(),
    auth: auth.optional(),
    signingSecret: signingSecretField.optional(),
    completion: word(['response', 'callback'])
      .optional()
      .describe('With callback, a 202 means that the receiver will report the outcome'),
  })
  .refine(({ body, json }) => body === undefined || json === undefined, {
    path: ['json'],
    error: 'give body or json, not both',
  })
  .refine(
    (action) =>
      !action.auth || !Object.keys(action.headers ?? {}).some((name) => /^authorization$/i.test(name)),
    {
      path: ['auth'],
      error: 'give auth or an Authorization header, not both',
    },
  );

export type HttpAction = z.output<typeof httpSchema>;
