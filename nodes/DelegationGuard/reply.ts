/** Takes n8n's own wrapping off a tool's result, so that only real repairs are reported. */

import { isObject } from '../shared/values';

/** A tool's items on AI Agent 3; otherwise its text, or `{error}` if it threw. */
export type Reply = { value: unknown; failed: boolean };

function itemsIn(text: string): unknown {
  try {
    const items: unknown = JSON.parse(text);
    // Text that JSON.stringify did not write could lose a long number or a repeated key.
    const isWritten = [0, 2].some((indent) => JSON.stringify(items, null, indent) === text);
    return isWritten && Array.isArray(items) ? items : text;
  } catch {
    return text;
  }
}

export function unwrap(value: unknown): unknown {
  const items = typeof value === 'string' && value.startsWith('[') ? itemsIn(value) : value;
  if (!Array.isArray(items) || items.length !== 1) return value;
  const item: unknown = items[0];
  const [key, ...others] = isObject(item) ? Object.keys(item) : [];
  const isWrapper = isObject(item) && !others.length && ['output', 'response'].includes(key);
  return isWrapper ? item[key] : item;
}
