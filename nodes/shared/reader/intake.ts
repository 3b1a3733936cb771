/** Copies a reply as plain JSON within the limits, before anything else looks at it. */

import { max_reply_bytes, max_reply_depth } from '../../../schemas/tables/contract.json';
import type { Json, JsonObject } from '../contract';
import { isObject, setMember } from '../values';
import { noteLoneSurrogates } from './escapes';
import { Refusal, type Repairs } from './refusal';

export function takeIn(reply: unknown, repairs: Repairs): Json {
  // What normalising adds to a reply must not push it past the limit the second time.
  let room = max_reply_bytes.value + (isObject(reply) && 'hardwall' in reply ? 1024 : 0);

  function spend(bytes: number): void {
    room -= bytes || 1;
    if (room < 0) throw new Refusal('too_large');
  }

  function copyText(text: string): string {
    const bytes = text.length > room ? text.length : Buffer.byteLength(text);
    spend(bytes);
    return bytes === text.length ? text : noteLoneSurrogates(text, repairs);
  }

  function copy(value: unknown, depth: number): Json {
    if (typeof value === 'string') return copyText(value);
    spend(1);
    if (value === null || value === undefined || typeof value === 'boolean') return value ?? null;
    if (typeof value === 'number') {
      if (!Number.isFinite(value)) throw new Refusal('bad_number');
      return value;
    }
    if (depth > max_reply_depth.value) throw new Refusal('too_deep');
    if (Array.isArray(value)) return value.map((member) => copy(member, depth + 1));
    if (typeof value !== 'object') throw new Refusal('wrong_shape');
    // Between nodes an item may hold dates, which a Code node would receive as text.
    if ('toJSON' in value && typeof value.toJSON === 'function')
      return copy(JSON.parse(JSON.stringify(value)), depth);
    const members: JsonObject = {};
    for (const [written, member] of Object.entries(value)) {
      if (member === undefined) continue;
      const key = copyText(written);
      if (Object.hasOwn(members, key)) throw new Refusal('conflicting');
      setMember(members, key, copy(member, depth + 1));
    }
    return members;
  }

  return copy(reply, 1);
}
