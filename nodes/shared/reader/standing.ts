/** Judges whether a value stands as the answer, or is only shown, quoted or taken back. */

import { reasoning_openings } from '../../../schemas/tables/envelopes.json';
import {
  article_length,
  article_pointers,
  enclosures,
  linking_words,
  slot_words,
} from '../../../schemas/tables/standing.json';
import type { JsonObject } from '../contract';
import {
  count,
  firstCharacters,
  lastCharacters,
  lastLine,
  SPACES,
  strip,
  stripEnd,
  stripStart,
  wordsOf,
} from '../text';
import { doubtIn, sentences } from './cues';
import { foldQuotes, QUOTES } from './quotes';

/** A value's text, and the prose on either side of it. */
export type Sides = { written: string; before: string; after: string; inArticle: boolean };

const ARTICLE_LENGTH = article_length.value;
const LETTER = /\p{L}/u;

/** How many characters the text has, counted only as far as the length of an article. */
function lengthOf(text: string): number {
  return [...firstCharacters(text, ARTICLE_LENGTH)].length;
}

/** Whether the prose is the work itself. `written` is how the values beside it begin. */
export function isArticle(prose: string, written: string): boolean {
  if (lengthOf(prose) === ARTICLE_LENGTH || /^(# |<h1|<!DOCTYPE)/.test(stripStart(prose)))
    return true;
  return article_pointers.value.some((pointer) => written.includes(pointer));
}

/** Whether a sentence reaches the value with no colon, and no word that presents it. */
function runsIntoValue(before: string): boolean {
  const line = stripEnd(lastLine(before), ' `');
  const word = line.slice(line.lastIndexOf(' ') + 1).toLowerCase();
  return /[\p{L}\p{N}]$/u.test(line.slice(-2)) && !linking_words.value.includes(word);
}

/** Whether the value is quoted, struck out, commented out, or part of code or of a sentence. */
function isSetApart(before: string, after: string): boolean {
  const line = strip(foldQuotes(lastLine(before)), ' \t`');
  for (const [opener, closer] of Object.entries(enclosures.value)) {
    if (after.includes(closer) && before.lastIndexOf(opener) > before.lastIndexOf(closer))
      return true;
  }
  if (/^(\/\/|~~)|(=|~~)$/.test(line) || line === '#' || line === 'return') return true;
  const goesOn = LETTER.test(after);
  const isReasoning = Object.keys(reasoning_openings.value).some((it) => before.startsWith(it));
  const isBlockQuote = line.startsWith('>') || /(\n> |""")\n$/.test(`\n${before}`.slice(-4));
  if (isReasoning && (goesOn || /^[a-z]/.test(before))) return true;
  if (goesOn && isBlockQuote) return true;
  if (!LETTER.test(line)) return false;
  const rest = stripStart(after.split('\n', 1)[0], ' `*,');
  const isQuoted =
    QUOTES.includes(line.slice(-1)) || (count(line, '"') % 2 === 1 && rest.includes('"'));
  return isQuoted || /^\p{Lowercase}/u.test(rest) || (goesOn && runsIntoValue(before));
}

/** The reason code if the prose on either side of a value casts doubt on it. */
export function doubtAbout({ written, before, after, inArticle }: Sides, isClaim: boolean): string {
  const isCitation = /^.\p{Nd}/u.test(written) && /[.,)]/.test(stripEnd(before, ' ').slice(-1));
  const isMention = written[0] === '[' && (isCitation || runsIntoValue(before));
  const isSample = Math.min(lengthOf(before), lengthOf(after)) > ARTICLE_LENGTH / 2;
  const line = lastLine(stripEnd(before, `${SPACES}*_\`;`));
  const followsCall = line.endsWith('"/>') || /^[^(]*[\p{L}\p{N}]\([^]*\)$/u.test(line);
  if (isMention || (inArticle ? isSample : followsCall) || isSetApart(before, after))
    return 'not_the_answer';
  // An article's last line is its own, unless it is a label for what follows.
  const said = sentences(lastCharacters(before, ARTICLE_LENGTH));
  const label = line.endsWith(':') ? said.slice(-1) : [];
  const earlier = inArticle ? label : said;
  const isRemark = !inArticle || lengthOf(after) <= ARTICLE_LENGTH / 2;
  const later = isRemark ? sentences(firstCharacters(after, ARTICLE_LENGTH)) : [];
  const leadsIn = earlier.length > 0 && /[^.!?}\]]$|following\.| below|e\.g\./.test(line);
  return doubtIn(earlier, leadsIn, later, firstCharacters(written, ARTICLE_LENGTH), isClaim);
}

/** Whether the text has brackets that were meant to be filled in, such as [ORDER_ID]. */
export function holdsSlot(text: string, key = ''): boolean {
  const labels = [/\[([^[\]]*)\](?!\()/g, /<([^<>]*)>(?!\()/g, /\{([^{}]*)\}(?!\()/g];
  return labels.some((label) =>
    [...text.matchAll(label)].some(([, written]) => {
      const name = written.toLowerCase();
      const words = wordsOf(name.replaceAll('_', ' '));
      const isSlot = slot_words.value.some((word) => [words[0], words.at(-1)].includes(word));
      return /^\p{L}+$/u.test(words.join('')) && words.length < 6 && (isSlot || name === key);
    }),
  );
}

/** Whether a field's whole value is still what a template shows in its place. */
export function holdsPlaceholder(fields: JsonObject): boolean {
  const texts = Object.entries(fields).filter(
    (field): field is [string, string] => typeof field[1] === 'string',
  );
  // "string" is a real value in a field that names a type.
  const isBlank = ([key, text]: [string, string]) =>
    ['string', '...'].includes(text) && !key.toLowerCase().includes('type');
  const isSlot = ([key, text]: [string, string]) =>
    text.endsWith('_here') ||
    (['<>', '[]', '{}'].includes(text[0] + text.slice(-1)) && holdsSlot(text, key));
  return (texts.length > 0 && texts.every(isBlank)) || texts.some(isSlot);
}
