/** Compares, builds and prints JSON values. */

import type { Json, JsonObject } from './contract';
import { firstCharacters, wholeCharacters } from './text';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether a value is more than null, false, zero or an empty text, list or object. */
export function holdsSomething(value: Json | undefined): boolean {
  return typeof value === 'object' && value ? Object.keys(value).length > 0 : Boolean(value);
}

/** Plain assignment would take the key `__proto__` for the prototype. */
export function setMember(target: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') target[key] = value;
  else
    Object.defineProperty(target, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
}

/** Equality of JSON values, whatever the order of their keys. */
export function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left)) {
    return (
      Array.isArray(right) &&
      left.length === right.length &&
      left.every((member, index) => sameJson(member, right[index]))
    );
  }
  if (!isObject(left) || !isObject(right)) return false;
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && sameJson(left[key], right[key]))
  );
}

function* jsonPieces(value: unknown, limit: number, depth = 0): Generator<string> {
  if (typeof value === 'string') {
    yield JSON.stringify(wholeCharacters(firstCharacters(value, limit)));
  } else if (typeof value === 'object' && value !== null) {
    const isList = Array.isArray(value);
    let separator = '';
    yield isList ? '[' : '{';
    for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
      yield separator;
      if (!isList) yield `${[...jsonPieces(key, limit)].join('')}: `;
      yield* depth < 200 ? jsonPieces(member, limit, depth + 1) : '…';
      separator = ', ';
    }
    yield isList ? ']' : '}';
  } else {
    yield typeof value === 'number' || typeof value === 'boolean' ? String(value) : 'null';
  }
}

/** A value as JSON text of at most `limit` characters, whatever its size or depth. */
export function show(value: unknown, limit = 60): string {
  let text = '';
  for (const piece of jsonPieces(value, limit)) {
    text += piece;
    if (text.length > 2 * limit) break;
  }
  return firstCharacters(text, limit) === text ? text : `${firstCharacters(text, limit - 1)}…`;
}

/** The value of a JSON text, or undefined if it is none. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
