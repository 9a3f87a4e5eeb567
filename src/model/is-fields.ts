/** Whether a value is a set of named fields, and not a list or a scalar. */
export function isFields(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
