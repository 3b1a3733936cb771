/** Finds the parts of a text that cannot hold its answer: reasoning, and blocks of code. */

import {
  ambiguous_closers,
  reasoning_openings,
  reasoning_tags,
} from '../../../schemas/tables/envelopes.json';
import { strip, stripStart } from '../text';
import { refuseForeignProse } from './prose';
import type { Repairs } from './refusal';

/** `end` is -1 if the reasoning never ends. Some chat templates open it, so it shows no start. */
type Aside = { end: number; hasNoStart: boolean };

const CLOSER_OF = new Map(Object.entries(reasoning_tags.value));
const CLOSING_TAGS = [...CLOSER_OF.values()].filter(
  (tag) => !ambiguous_closers.value.includes(tag),
);
const ALL_TAGS = [...CLOSER_OF.keys(), ...CLOSING_TAGS];

/** İ is the one character that would get longer, and so move what follows it. */
export function lowerInPlace(text: string): string {
  return text.replaceAll('İ', 'I').toLowerCase();
}

/** The end of a tag of which the start, up to `position`, has been read. */
function tagEnd(text: string, position: number): number {
  const rest = /^[a-z_| ]*>/.exec(lowerInPlace(text.slice(position, position + 20)));
  return position + (rest?.[0].length ?? 0);
}

/** The reasoning whose tag stands here, if any. `lower` gives the text in lower case. */
export function asideAt(text: string, lower: () => string, position: number): Aside | undefined {
  const written = lowerInPlace(text.slice(position, position + 40));
  const namespace = /^<[</]*([\p{L}\p{N}]+:)/u.exec(written)?.[1] ?? '';
  const head = written.replace(namespace, '');
  const tag = ALL_TAGS.find((known) => head.startsWith(known));
  const before = text.slice(Math.max(position - 2, 0), position);
  if (!tag || before.endsWith('`')) return undefined;
  const after = tagEnd(text, position + tag.length + namespace.length);
  const isWordOfSentence = /^[\p{L}\p{N}] $/u.test(before) && /[ .,]/.test(text.charAt(after));
  if (isWordOfSentence) return undefined;
  const closer = CLOSER_OF.get(tag)?.replace('/', `/${namespace}`);
  if (!closer) return { end: after, hasNoStart: true };
  const end = lower().indexOf(closer, position + tag.length);
  return { end: end < 0 ? -1 : tagEnd(text, end + closer.length), hasNoStart: false };
}

/** Where reasoning with no tags ends, or 0 if the text does not open with any. */
export function leadingReasoningEnd(text: string, repairs: Repairs): number {
  for (const [opening, closer] of Object.entries(reasoning_openings.value)) {
    if (!text.startsWith(opening) || !text.includes(closer)) continue;
    const end = text.indexOf(closer) + closer.length;
    refuseForeignProse(text.slice(0, end));
    repairs.add('reasoning');
    return end;
  }
  return 0;
}

/** The end of the block of a programming language that opens here, or else the next position. */
export function codeEnd(text: string, position: number): number {
  if (text[position] !== '`') return position + 1;
  const [language, ...lines] = text
    .slice(position + 3, position + 60)
    .toLowerCase()
    .split('\n');
  const isData =
    /^(json|text|plain|mark)/.test(language) ||
    '{['.includes(stripStart(lines.join('\n')).charAt(0));
  const end = /^\p{L}+$/u.test(strip(language)) && !isData ? text.indexOf('```', position + 3) : -1;
  return end < 0 ? position + 1 : end + 3;
}

/** The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1. */
export function brokenDraftEnd(lower: string, start: number, failedAt: number): number {
  const end = Math.max(...CLOSING_TAGS.map((tag) => lower.lastIndexOf(tag)));
  // Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
  return end >= failedAt || (end > start && lower[end - 1] === '\n') ? end : -1;
}
