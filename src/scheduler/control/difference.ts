import type { FieldChange } from '../../model/audit.ts';

/** The fields in which two definitions differ. The order of fields, and absent against undefined, do not count. */
export function differences(before: unknown, after: unknown, field = ''): FieldChange[] {
  if (!isPlainObject(before) || !isPlainObject(after)) {
    const same =
      Array.isArray(before) && Array.isArray(after)
        ? sameItems(before, after)
        : JSON.stringify(before) === JSON.stringify(after);
    return same ? [] : [{ field, before, after }];
  }
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) =>
    before[key] === after[key] ? [] : differences(before[key], after[key], field ? `${field}.${key}` : key),
  );
}

function sameItems(before: unknown[], after: unknown[]): boolean {
  return (
    before.length === after.length &&
    before.every((item, index) => differences(item, after[index]).length === 0)
  );
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
