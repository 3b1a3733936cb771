/** Splits a text into the JSON values in it and the prose around them, leaving out asides. */

import { max_encodings } from '../../../schemas/tables/contract.json';
import type { Json } from '../contract';
import { isAlphanumericAt, SPACES, strip, stripStart } from '../text';
import {
  brokenDraftEnd,
  CLOSER_OF,
  leadingReasoningEnd,
  lowerInPlace,
  reasoningEnd,
  type Tag,
  tagAt,
  tagEnd,
  TRANSCRIPT_TAG,
  transcriptEnd,
} from './asides';
import { unescape } from './escapes';
import { readValue } from './parser';
import { foldQuotes, nextQuote, QUOTES } from './quotes';
import { Refusal, type Repairs } from './refusal';

export type Found = { value: Json; repairs: Repairs };
/** `aside` is the last kind of aside met, named as its repair. */
export type Scan = { found: Found[]; prose: string[]; aside: string };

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
function mentionEnd(text: string, start: number, failedAt: number, clues: string[]): number {
  const head = strip(text.slice(start + 1, failedAt));
  if (!head || (text[start] === '{' && !QUOTES.includes(head[0]) && !head.includes(':'))) {
    return Math.max(failedAt, start + 1);
  }
  if (text[start] === '[' && clues[0] && !strip(head, '0123456789.,- ')) return failedAt;
  const end = text.indexOf(text[start] === '{' ? '}' : ']', failedAt) + 1;
  const mention = text.slice(start, end).toLowerCase();
  return !end || mention.includes('{', 1) || clues.some((clue) => mention.includes(clue))
    ? -1
    : end;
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

/** `text` is `original` with its quotes folded. */
export function scanText(original: string, text: string, clues: string[], encodings: number): Scan {
  if (encodings > max_encodings.value) throw new Refusal('too_deep');
  let lowered: string | undefined;
  const lower = () => (lowered ??= lowerInPlace(text));
  let proseStart = leadingReasoningEnd(text);
  const scan: Scan = { found: [], prose: [], aside: proseStart ? 'reasoning' : '' };

  const skipAside = (tag: Tag, position: number): number => {
    scan.prose.push(original.slice(proseStart, position));
    scan.aside = tag.name === TRANSCRIPT_TAG ? 'tool_transcript' : 'reasoning';
    if (tag.name === TRANSCRIPT_TAG) return transcriptEnd(text, position);
    if (CLOSER_OF.has(tag.name)) {
      const end = reasoningEnd(lower(), position, tag);
      if (end < 0) throw new Refusal(scan.found.length ? 'truncated' : 'reasoning_only');
      return end;
    }
    // Some chat templates open the reasoning themselves, so only its end shows.
    scan.found = [];
    scan.prose = [];
    return tagEnd(text, position + tag.name.length + tag.space.length);
  };

  const readBrackets = (position: number): [Found[], number] => {
    const parsed = readValue(original, text, position);
    if (!(parsed instanceof Refusal)) return [[parsed], parsed.end];
    if (opensEscapedJson(text, position)) {
      const end = nextQuote(text, '"', position);
      const decoded = unescape(original.slice(position, end), end, new Set());
      const inner = scanText(decoded, foldQuotes(decoded), clues, encodings + 1);
      for (const { repairs } of inner.found) repairs.add('double_encoded');
      for (const stretch of inner.prose) scan.prose.push(stretch);
      return [inner.found, end];
    }
    let end =
      parsed.reason === 'malformed' ? mentionEnd(text, position, parsed.position, clues) : -1;
    if (end < 0) end = brokenDraftEnd(lower(), position, parsed.position);
    if (end < 0) throw parsed;
    return [[], end];
  };

  for (
    let position = nextStop(text, proseStart), end;
    position >= 0;
    position = nextStop(text, end)
  ) {
    end = position + 1;
    const tag = text[position] === '{' ? undefined : tagAt(text, position);
    if (tag) {
      proseStart = end = skipAside(tag, position);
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
