/** Finds where a quoted text ends, also when the quotes inside it were not escaped. */

import { count, isAlphanumericAt, isDigitAt, SPACES } from '../text';
import { charAt, Refusal } from './refusal';

export const QUOTES = '"\'“‘';
export const ODD_SPACES =
  '\xa0\u202f\u205f\u3000\ufeff\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b';

/** A copy of the same length in which every typographic quote closes with itself. */
export function foldQuotes(text: string): string {
  return text.replace(/[”„’]/g, (quote) => (quote === '’' ? '‘' : '“'));
}

/** The position of the next `quote` that is not escaped, or the length of the text. */
export function nextQuote(text: string, quote: string, start: number): number {
  for (let position = start; ;) {
    const end = text.indexOf(quote, position);
    if (end < 0) return text.length;
    let before = end;
    while (before > position && text[before - 1] === '\\') before--;
    if ((end - before) % 2 === 0) return end;
    position = end + 1;
  }
}

export function afterSpaces(text: string, start: number): number {
  let position = start;
  while (position < text.length && SPACES.includes(text[position])) position++;
  return position;
}

/** Where a key or a literal written without quotes ends. */
export function wordEnd(text: string, start: number): number {
  let position = start;
  while (
    position < text.length &&
    (isAlphanumericAt(text, position) || '_$-'.includes(text[position]))
  )
    position++;
  return position;
}

/** Whether a key and its colon stand at this position. */
export function keyStarts(text: string, position: number): boolean {
  const isQuoted = position < text.length && QUOTES.includes(text[position]);
  const end = isQuoted
    ? nextQuote(text, text[position], position + 1) + 1
    : wordEnd(text, position);
  return end > position && text[afterSpaces(text, end)] === ':';
}

/** Whether what follows the quote at `end` carries on the object or list around it. */
function quoteEndsValue(text: string, end: number, closer: string): boolean {
  const position = afterSpaces(text, end + 1);
  const following = text.charAt(position);
  if (following === '' || following === closer) return true;
  if (following === ',') {
    const next = afterSpaces(text, position + 1);
    return closer !== '}' || '}/#'.includes(text.charAt(next)) || keyStarts(text, next);
  }
  // Before a comment or in place of a comma, a closing quote has a gap after it and none before.
  const hasGap = position > end + 1 && !SPACES.includes(text[end - 1]);
  if (['//', '/*', '#'].some((opening) => text.startsWith(opening, position))) {
    // `"order "#5" shipped"` looks like a comment, but its line goes on to close the text.
    const quotes = count(text.slice(position, position + 300).split(/\n|\*\//, 1)[0], text[end]);
    return quotes === 0 || (hasGap && quotes % 2 === 0);
  }
  if (!hasGap || !QUOTES.includes(following)) return false;
  return closer !== '}' || keyStarts(text, position);
}

/**
 * Where the text opened at `start` ends, given that quotes in it may be unescaped. A quote inside
 * must be one of a pair, an inch mark or an apostrophe; any other leaves no single reading.
 */
export function lenientEnd(text: string, start: number, closer: string): number {
  const quote = text[start];
  let quoting = false;
  for (let end = start; ;) {
    end = nextQuote(text, quote, end + 1);
    if (!quoting && quoteEndsValue(text, end, closer)) return end;
    const after = charAt(text, end + 1);
    if (after === ':' && `${QUOTES}{[`.includes(charAt(text, afterSpaces(text, end + 2)))) {
      throw new Refusal('malformed', end);
    }
    const spaceBefore = SPACES.includes(text[end - 1]);
    const apostrophe = "'‘".includes(quote) && isAlphanumericAt(text, end - 1);
    if (apostrophe && isAlphanumericAt(text, end + 1)) continue;
    // In a list, 12" could as well end one text, with the next one's opening quote lost.
    const isInches = isDigitAt(text, end - 1) && closer === '}';
    if (quoting) {
      if (spaceBefore && isAlphanumericAt(text, end + 1)) throw new Refusal('malformed', end);
      quoting = false;
    } else if (!apostrophe && !isInches && !(spaceBefore && SPACES.includes(after))) {
      if (`${SPACES},:]}`.includes(after) || text[end - 1] === '{')
        throw new Refusal('malformed', end);
      quoting = true;
    }
  }
}
