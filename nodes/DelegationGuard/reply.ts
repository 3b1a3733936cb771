/** Reads a specialist's reply out of what n8n gives as its tool's result. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import type { Contract, Language } from '../shared/contract';
import { refusedContract } from '../shared/normalizer';
import { firstCharacters, wholeCharacters } from '../shared/text';
import { isObject } from '../shared/values';
import type { Specialist } from './settings';

export type ToolResult = {
  /** The tool's items on AI Agent 3; otherwise its text, or `{error}` if it threw. */
  value: unknown;
  failed: boolean;
  /** The texts that the specialist's model wrote until the token limit stopped it. */
  cutTexts: string[];
};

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

/** Takes n8n's own wrapping off, so that only real repairs are reported. */
export function unwrap(value: unknown): unknown {
  const items = typeof value === 'string' && value.startsWith('[') ? itemsIn(value) : value;
  if (!Array.isArray(items) || items.length !== 1) return value;
  const item: unknown = items[0];
  const [key, ...others] = isObject(item) ? Object.keys(item) : [];
  const isWrapper = isObject(item) && !others.length && ['output', 'response'].includes(key);
  return isWrapper ? item[key] : item;
}

/** The contract for the orchestrator, or null if the result is to go on as it is. */
export function readReply(
  { value, cutTexts }: ToolResult,
  specialist: Specialist,
  language: Language,
): Contract | null {
  const reply = unwrap(value);
  const { output, ...others } = isObject(reply) ? reply : { output: reply };
  const text = cutTexts.find((cut) => cut === output);
  if (text !== undefined) {
    const raw = wholeCharacters(firstCharacters(text, max_raw_characters.value));
    return refusedContract({ ok: false, reason: 'truncated', violations: [], raw, text }, language);
  }
  const contract = specialist.read(reply);
  // Without the guard, the orchestrator would see the fields beside an agent's output.
  const hasOthers = !specialist.required && contract?.hardwall.ok && output !== undefined;
  return hasOthers && !('status' in others) ? { ...others, ...contract } : contract;
}
