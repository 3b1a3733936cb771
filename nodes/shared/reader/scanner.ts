/** Splits a text into the JSON values in it and the prose around them, leaving out reasoning. */

import { max_encodings } from '../../../schemas/tables/contract.json';
import type { Json } from '../contract';
import { isAlphanumericAt, lastLine, SPACES, strip, stripStart } from '../text';
import { asideAt, brokenDraftEnd, codeEnd, leadingReasoningEnd, lowerInPlace } from './asides';
import { unescape } from './escapes';
import { readValue } from './parser';
import { foldQuotes, nextQuote, ODD_SPACES, QUOTES } from './quotes';
import { Refusal, type Repairs } from './refusal';

export type Found = { value: Json; repairs: Repairs; written: string };
/** `prose` is what stands before each value, and after the last. */
export type Scan = { found: Found[]; prose: string[] };

const STOPS = /[{[<◁]|```/g;

/** The text that these were split from, without its reasoning. */
export function joined(found: Found[], prose: string[]): string {
  return prose[0] + found.map(({ written }, index) => written + prose[index + 1]).join('');
}

function nextStop(text: string, start: number): number {
  STOPS.lastIndex = start;
  return STOPS.exec(text)?.index ?? -1;
}

function mayOpenValue(text: string, position: number): boolean {
  const following = text.charAt(position + 1);
  const line = lastLine(text.slice(Math.max(position - 40, 0), position));
  const endsQuotation =
    QUOTES.includes(following) &&
    line.includes(following) &&
    ' .,'.includes(text.charAt(position + 2));
  if (endsQuotation) return false;
  if (text[position] === '{') {
    return (
      `${QUOTES}${SPACES}${ODD_SPACES}{}/\\_$`.includes(following) ||
      isAlphanumericAt(text, position + 1)
    );
  }
  if (text.startsWith('[ ]', position) && /[-*] $/.test(line)) return false;
  return text[position] === '[' && `${QUOTES}${SPACES}{[]/\\-0123456789tfnTFN`.includes(following);
}

/** Where the bracket at `start` is closed, or else where its paragraph or code block ends. */
function bracketsEnd(text: string, start: number): number {
  let depth = 0;
  for (let position = start; position < text.length; position++) {
    const char = text[position];
    depth += Number('{['.includes(char)) - Number('}]'.includes(char));
    const endsBlock = char === '\n' && /^\n(\r?\n|```)/.test(text.slice(position, position + 4));
    if (!depth || endsBlock) return position + 1;
  }
  return text.length;
}

/** Where brackets that did not parse end, or -1 if the `clues` show a broken answer in them. */
function mentionEnd(text: string, start: number, failedAt: number, clues: string[]): number {
  const head = stripStart(strip(text.slice(start + 1, failedAt)), '{ ');
  const opensText =
    start < 20 && !strip(text.slice(0, start).toLowerCase(), `${SPACES}\ufeff\`~json"`);
  if (failedAt < text.length) {
    if (!head || (text[start] === '{' && !QUOTES.includes(head[0]) && !head.includes(':')))
      return Math.max(failedAt, start + 1);
    if (text[start] === '[' && clues[0] && !strip(head, '0123456789.,- ')) return failedAt;
  } else if (opensText) {
    return -1;
  }
  const end = bracketsEnd(text, start);
  const mention = text.slice(start, end).toLowerCase();
  const endsText = end + 20 > text.length && !strip(text.slice(end), `${SPACES}\`~.`);
  // What stands at either end of a text is more likely to be its answer than a sample.
  const needed = opensText || endsText ? 1 : Math.min(2, clues.length);
  const isAttempt = clues.filter((clue) => mention.includes(clue)).length >= needed;
  return isAttempt || (opensText && endsText) ? -1 : end;
}

/** Where an answer ends that still has the backslashes of a text it was cut from, or 0. */
function escapedEnd(text: string, position: number): number {
  const head = text
    .slice(position, position + 80)
    .replaceAll('\\n', '')
    .replaceAll('\\r', '')
    .replaceAll('\\t', '');
  return /^\\+"/.test(stripStart(head, `${SPACES}{[`)) ? nextQuote(text, '"', position) : 0;
}

/** `text` is `original` with its quotes folded. Reasoning that is met is noted in `repairs`. */
export function scanText(
  original: string,
  text: string,
  clues: string[],
  repairs: Repairs,
  encodings: number,
): Scan {
  if (encodings > max_encodings.value) throw new Refusal('too_deep');
  let lowered: string | undefined;
  const lower = () => (lowered ??= lowerInPlace(text));
  // How far parsing may run past mentions in all, so that many of them cannot take for ever.
  let patience = 10 * text.length;

  const readBrackets = (position: number): Scan & { end: number } => {
    const parsed = readValue(original, text, position);
    if (!(parsed instanceof Refusal)) {
      const found = { ...parsed, written: original.slice(position, parsed.end) };
      return { found: [found], prose: ['', ''], end: parsed.end };
    }
    let end = escapedEnd(text, position);
    if (end) {
      const escaped = text.slice(position, end).toLowerCase();
      if (!clues.some((clue) => escaped.includes(clue))) return { found: [], prose: [], end };
      const inner = unescape(original.slice(position, end), end, new Set());
      repairs.add('double_encoded');
      return { ...scanText(inner, foldQuotes(inner), clues, repairs, encodings + 1), end };
    }
    end = mentionEnd(text, position, parsed.position, clues);
    patience -= Math.max(parsed.position - end, 0);
    if (end < 0 || patience < 0 || parsed.reason === 'too_deep')
      end = brokenDraftEnd(lower(), position, parsed.position);
    if (end < 0) throw parsed;
    return { found: [], prose: [], end };
  };

  let scan: Scan = { found: [], prose: [''] };
  let proseStart = leadingReasoningEnd(text, repairs);
  const keepProse = (end: number, more = '') => {
    scan.prose[scan.found.length] += original.slice(proseStart, end) + more;
  };
  let end = proseStart;
  for (let position = nextStop(text, end); position >= 0; position = nextStop(text, end)) {
    const aside = text[position] === '{' ? undefined : asideAt(text, lower, position);
    if (aside) {
      if (aside.end < 0) throw new Refusal(scan.found.length ? 'truncated' : 'reasoning_only');
      keepProse(position);
      if (aside.hasNoStart) scan = { found: [], prose: [''] };
      proseStart = end = aside.end;
      repairs.add('reasoning');
    } else if (!mayOpenValue(text, position)) {
      end = codeEnd(text, position);
    } else {
      const read = readBrackets(position);
      end = read.end;
      if (!read.found.length) continue;
      keepProse(position, read.prose[0]);
      for (const [index, value] of read.found.entries()) {
        scan.found.push(value);
        scan.prose.push(read.prose[index + 1]);
      }
      proseStart = end;
    }
  }
  keepProse(text.length);
  return scan;
}
