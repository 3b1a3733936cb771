/** Decides whether a task may reach its specialist. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { attempt_words, wall_summaries } from '../../schemas/tables/wall.json';
import {
  type Acceptance,
  checkLanguage,
  type ContractFields,
  type RefusalReport,
} from './contract';
import { BLANKS, firstCharacters, strip, stripStart } from './text';
import { isObject, show } from './values';

export type WallSettings = {
  maxAttempts?: unknown;
  required?: readonly string[];
  language?: string;
};
export type Passage = Record<string, unknown> & { hardwall: Acceptance & { attempt: number } };
export type WallRefusal = ContractFields & { hardwall: RefusalReport };

const OPENING_ENDS = /[:\n–—;*()\]]|[.,] | - /;
const WORD_GAPS = new RegExp(`[#${BLANKS}]+`);
const DIGITS = /^\p{Nd}+$/u;

/** A claim as a whole number from 1, or 0 if it is unreadable. */
function attemptNumber(claim: unknown): number {
  if (typeof claim === 'string' && /^[0-9]+$/.test(strip(claim))) {
    return Number(stripStart(strip(claim), '0').slice(0, 15));
  }
  return typeof claim === 'number' && Number.isInteger(claim) && claim >= 1
    ? Math.min(claim, 1e15)
    : 0;
}

/** The attempt in a task that opens with "Attempt 2 of 2:", "Attempt 2/2:" or "Attempt 2:". */
function openingClaims(task: string): string[] {
  const [head] = firstCharacters(stripStart(task, ' \t\r\n*#[('), 80)
    .toLowerCase()
    .split(OPENING_ENDS);
  const words = head.replaceAll('/', ' of ').split(WORD_GAPS).filter(Boolean);
  const counted = words.length === 4 && ['of', 'de'].includes(words[2]) && DIGITS.test(words[3]);
  const numbered = counted
    ? !/^.{3}\p{L}+$/u.test(words[1])
    : words.length === 2 && DIGITS.test(words[1]);
  return numbered && attempt_words.value.includes(words[0]) ? [words[1]] : [];
}

/** The item with `hardwall.ok` true if its specialist may run; otherwise a refusal. */
export function checkAttempt(
  item: unknown,
  { maxAttempts = 2, required = [], language = 'en' }: WallSettings = {},
): Passage | WallRefusal {
  const tongue = checkLanguage(language);
  if (typeof maxAttempts !== 'number' || !attemptNumber(maxAttempts)) {
    throw new Error(`Max attempts must be a whole number from 1, not ${show(maxAttempts)}.`);
  }
  const fields: Record<string, unknown> = isObject(item) ? item : { task: item };
  // A workflow tool with no input schema sends its text as `query`.
  const text = 'task' in fields ? fields.task : fields.query;
  const task = typeof text === 'string' ? text : '';
  const claims = [fields.attempt ?? 1, ...openingClaims(task)];
  const attempt = Math.max(...claims.map(attemptNumber));

  const refuse = (
    reason: keyof typeof wall_summaries.value,
    keyword: string,
    detail: string,
    missing: string[] = [],
  ): WallRefusal => {
    const template = wall_summaries.value[reason][tongue].replace('{1}', String(maxAttempts));
    const summary = template.replace('{0}', () => detail);
    const paths = missing.length ? missing : ['attempt'];
    const violations = paths.map((path) => ({ path, keyword, message: summary }));
    const raw = firstCharacters(task, max_raw_characters.value);
    const status = missing.length ? 'pending_info' : 'needs_human';
    return { status, summary, data: {}, missing, hardwall: { ok: false, reason, violations, raw } };
  };

  const unreadable = claims.filter((claim) => !attemptNumber(claim));
  if (unreadable.length) return refuse('unreadable_attempt', 'type', show(unreadable[0]));
  if (attempt > maxAttempts) return refuse('attempts_exceeded', 'maximum', String(attempt));
  const blank = required.filter((name) => {
    const value = Object.hasOwn(fields, name) ? (fields[name] ?? '') : '';
    return typeof value === 'string' && !strip(value);
  });
  const absent = [...new Set(strip(task) ? blank : ['task', ...blank])];
  if (absent.length) return refuse('missing_fields', 'required', absent.join(', '), absent);
  return { ...fields, hardwall: { ok: true, repairs: [], attempt } };
}
