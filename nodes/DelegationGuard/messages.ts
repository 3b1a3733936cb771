/** Fills in the guard's texts, and words its refusals, corrections and replays. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { guard_summaries, guard_texts } from '../../schemas/tables/guard.json';
import type { Contract, Language } from '../shared/contract';
import { fill, firstCharacters, type Values } from '../shared/text';
import { isObject } from '../shared/values';
import type { Refuse } from './ledger/verdict';

export function say(text: keyof typeof guard_texts.value, language: Language, values: Values = {}) {
  return fill(guard_texts.value[text][language], values);
}

export function refusalContract(
  { rule, count, limit, ended }: Refuse,
  about: { tool: string; topic?: string | null; subject?: string },
  language: Language,
  raw = '',
): Contract {
  const { status, missing } = ended ?? { status: 'needs_human', missing: [] };
  return {
    status,
    summary: fill(guard_summaries.value[rule][language], { ...about, count, limit, status }),
    data: {},
    missing,
    hardwall: {
      ok: false,
      reason: rule,
      violations: [],
      raw: firstCharacters(raw, max_raw_characters.value),
    },
  };
}

/** Not a contract: `needs_human` would have the orchestrator give up where it should try again. */
export function correction(tool: string, cause: string, language: Language) {
  const error = say('invalid_arguments', language, { tool, cause });
  return { error, hardwall: { ok: false, reason: 'invalid_arguments', violations: [], raw: '' } };
}

/** A tool's own result with a line after it, under `hardwall` where the result is a list of items. */
export function withLine(result: unknown, key: 'replayed' | 'warning', line: string): unknown {
  if (Array.isArray(result)) return [...(result as unknown[]), { hardwall: { [key]: line } }];
  return `${typeof result === 'string' ? result : JSON.stringify(result)}\n\n[${line}]`;
}

/** An earlier result, saying that it is one. It is a contract, a list of items or a tool's text. */
export function markReplay(result: unknown, replayed: string): unknown {
  if (!isObject(result)) return withLine(result, 'replayed', replayed);
  return { ...result, hardwall: { ...(isObject(result.hardwall) && result.hardwall), replayed } };
}
