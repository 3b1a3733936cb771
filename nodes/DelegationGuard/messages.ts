/** Fills in the guard's texts, and words its refusals as contracts. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { guard_summaries, guard_texts } from '../../schemas/tables/guard.json';
import type { Contract, Language } from '../shared/contract';
import { firstCharacters } from '../shared/text';
import type { Refuse } from './ledger/verdict';

type Values = Record<string, string | number | null>;

// One pass, so that braces in a model's text are never taken for a placeholder.
function fill(template: string, values: Values): string {
  return template.replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}

export function say(text: keyof typeof guard_texts.value, language: Language, values: Values = {}) {
  return fill(guard_texts.value[text][language], values);
}

export function refusalContract(
  { rule, count, limit }: Refuse,
  about: { tool: string; topic: string | null },
  language: Language,
  raw = '',
): Contract {
  return {
    status: 'needs_human',
    summary: fill(guard_summaries.value[rule][language], { ...about, count, limit }),
    data: {},
    missing: [],
    hardwall: {
      ok: false,
      reason: rule,
      violations: [],
      raw: firstCharacters(raw, max_raw_characters.value),
    },
  };
}
