import { createHash } from 'node:crypto';

import { isObject } from './values';

/** Equal for equal JSON values, whatever the order of their keys. */
export function digest(value: unknown): string {
  const text = JSON.stringify([value], (_, member: unknown) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
  return createHash('sha256').update(text).digest('base64');
}
