import { z } from 'zod';
import { suggest } from './check.ts';

/** One of several sets of fields, told apart by `type` in any letter case. */
export function oneOf<const Schemas extends [z.ZodObject, ...z.ZodObject[]]>(
  schemas: Schemas,
): z.ZodType<z.output<Schemas[number]>, z.input<Schemas[number]>> {
  const types = schemas.map(({ shape }) => (shape.type as z.ZodLiteral<string>).value);
  const union = z.discriminatedUnion('type', schemas, {
    error: ({ code, input }) => {
      if (code !== 'invalid_union') return undefined;
      const { type } = input as { type?: unknown };
      return typeof type === 'string'
        ? `unknown type; ${suggest(type, types)}`
        : `must be one of ${types.join(', ')}`;
    },
  });
  return z.preprocess(lowerCaseType, union) as never;
}

function lowerCaseType(value: unknown): unknown {
  const type = (value as { type?: unknown } | null)?.type;
  return typeof type === 'string' && type !== type.toLowerCase()
    ? { ...(value as object), type: type.toLowerCase() }
    : value;
}
