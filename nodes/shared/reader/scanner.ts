/** Splits a text into the JSON values in it and the prose around them, leaving out reasoning. */

import { max_encodings } from '../../../schemas/tables/contract.json';
import { reasoning_tags } from '../../../schemas/tables/envelopes.json';
import type { Json } from '../contract';
import { isAlphanumericAt, SPACES, strip, stripStart } from '../text';
import { unescape } from './escapes';
import { readValue } from './parser';
import { foldQuotes, nextQuote, QUOTES } from './quotes';
import { Refusal, type Repairs } from './refusal';

export type Found = { value: Json; repairs: Repairs };
export type Scan = { found: Found[]; prose: string[]; reasoned: boolean };

const CLOSER_OF = new Map(Object.entries(reasoning_tags.value));
const CLOSING_TAGS = [...CLOSER_OF.values()].filter((tag) => tag !== '```');
const ALL_TAGS = [...CLOSER_OF.keys(), ...CLOSING_TAGS];
const STOPS = /[{[<◁]|```t/g;

function nextStop(text: string, start: number): number {
  STOPS.lastIndex = start;
  return STOPS.exec(text)?.index ?? -1;
}

function mayOpenValue(text: string, position: number): boolean {
  const following = text.charAt(position + 1);
  if (text[position] === '{') {
    return (
      `${QUOTES}${SPACES}}/\\_$\xa0`.includes(following) || isAlphanumericAt(text, position + 1)
    );
  }
  return text[position] === '[' && `${QUOTES}${SPACES}{[]/\\-0123456789tfnTFN`.includes(following);
}

/**
 * Where brackets that did not parse end, if they are part of the prose; otherwise -1. Brackets
 * that may be a broken answer, as `clues` give away, are never passed over.
 */
function asideEnd(text: string, start: number, failedAt: number, clues: string[]): number {
  const head = strip(text.slice(start + 1, failedAt));
  if (!head || (text[start] === '{' && !QUOTES.includes(head[0]) && !head.includes(':'))) {
    return Math.max(failedAt, start + 1);
  }
  const end = text.indexOf(text[start] === '{' ? '}' : ']', failedAt) + 1;
  const aside = text.slice(start, end).toLowerCase();
  return !end || aside.includes('{', 1) || clues.some((clue) => aside.includes(clue)) ? -1 : end;
}

/** Whether JSON starts here that still has the backslashes of a text it was cut from. */
function opensEscapedJson(text: string, position: number): boolean {
  const head = text
    .slice(position, position + 80)
    .replaceAll('\\n', '')
    .replaceAll('\\r', '')
    .replaceAll('\\t', '');
  return /^\\+"/.test(stripStart(head, `${SPACES}{[`));
}

/** The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1. */
function brokenDraftEnd(lower: string, start: number, failedAt: number): number {
  const end = Math.max(...CLOSING_TAGS.map((tag) => lower.lastIndexOf(tag)));
  // Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
  return end >= failedAt || (end > start && lower[end - 1] === '\n') ? end : -1;
}

export function scanText(original: string, clues: string[], encodings: number): Scan {
  if (encodings > max_encodings.value) throw new Refusal('too_deep');
  const text = foldQuotes(original);
  let lowered: string | undefined;
  // İ is the one character that would get longer, and so move what follows it.
  const lower = () => (lowered ??= text.replaceAll('İ', 'I').toLowerCase());
  const scan: Scan = { found: [], prose: [], reasoned: false };
  let proseStart = 0;

  const skipReasoning = (tag: string, position: number): number => {
    scan.reasoned = true;
    const closer = CLOSER_OF.get(tag);
    if (!closer) {
      // Some chat templates open the reasoning themselves, so only its end shows.
      scan.found = [];
      scan.prose = [];
      return position + tag.length;
    }
    scan.prose.push(original.slice(proseStart, position));
    const end = lower().indexOf(closer, position + tag.length);
    if (end < 0) throw new Refusal(scan.found.length ? 'truncated' : 'reasoning_only');
    return end + closer.length;
  };

  const readBrackets = (position: number): [Found[], number] => {
    const parsed = readValue(original, text, position);
    if (!(parsed instanceof Refusal)) return [[parsed], parsed.end];
    if (opensEscapedJson(text, position)) {
      const end = nextQuote(text, '"', position);
      const inner = scanText(
        unescape(original.slice(position, end), end, new Set()),
        clues,
        encodings + 1,
      );
      for (const { repairs } of inner.found) repairs.add('double_encoded');
      for (const stretch of inner.prose) scan.prose.push(stretch);
      return [inner.found, end];
    }
    let end = parsed.reason === 'malformed' ? asideEnd(text, position, parsed.position, clues) : -1;
    if (end < 0) end = brokenDraftEnd(lower(), position, parsed.position);
    if (end < 0) throw parsed;
    return [[], end];
  };

  for (let position = nextStop(text, 0), end; position >= 0; position = nextStop(text, end)) {
    end = position + 1;
    const head = text[position] === '{' ? '' : text.slice(position, position + 24).toLowerCase();
    const tag = head && ALL_TAGS.find((known) => head.startsWith(known));
    if (tag) {
      proseStart = end = skipReasoning(tag, position);
    } else if (mayOpenValue(text, position)) {
      let values;
      [values, end] = readBrackets(position);
      for (const value of values) scan.found.push(value);
      if (values.length) {
        scan.prose.push(original.slice(proseStart, position));
        proseStart = end;
      }
    }
  }
  scan.prose.push(original.slice(proseStart));
  return scan;
}
