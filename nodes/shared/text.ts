/** Text operations with the meaning they have in the pasted Python, which the nodes must match. */

export const SPACES = ' \n\r\t';
/** Python's white space. Unlike JavaScript's, it has the separator controls and no byte order mark. */
export const BLANKS =
  ' \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000';

const BLANK = new RegExp(`[${BLANKS}]`);
const LONE_SURROGATES = /\p{Cs}/gu;
// At either half of a surrogate pair, a sticky Unicode pattern reads the whole character.
const ALPHANUMERIC = /[\p{L}\p{N}]/uy;
const DIGIT = /\p{Nd}/uy;

export function stripStart(text: string, characters = BLANKS): string {
  let start = 0;
  while (start < text.length && characters.includes(text[start])) start++;
  return text.slice(start);
}

export function stripEnd(text: string, characters = BLANKS): string {
  let end = text.length;
  while (end > 0 && characters.includes(text[end - 1])) end--;
  return text.slice(0, end);
}

export function strip(text: string, characters = BLANKS): string {
  return stripEnd(stripStart(text, characters), characters);
}

export function count(text: string, piece: string): number {
  return text.split(piece).length - 1;
}

export function isAlphanumericAt(text: string, position: number): boolean {
  ALPHANUMERIC.lastIndex = position;
  return ALPHANUMERIC.test(text);
}

export function isDigitAt(text: string, position: number): boolean {
  DIGIT.lastIndex = position;
  return DIGIT.test(text);
}

/** The first characters, where an emoji counts as one and is never split. */
export function firstCharacters(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return [...text.slice(0, 2 * limit)].slice(0, limit).join('');
}

export function lastCharacters(text: string, limit: number): string {
  return text.length <= limit ? text : [...text.slice(-2 * limit)].slice(-limit).join('');
}

export function lastLine(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1);
}

export function wordsOf(text: string): string[] {
  return text.split(BLANK).filter(Boolean);
}

/** Replaces half an emoji with U+FFFD. */
export function wholeCharacters(text: string): string {
  return text.replace(LONE_SURROGATES, '\ufffd');
}

/** The words of a name such as `orderId` or `Order_ID`, in lower case. */
export function wordsOfName(name: string): string[] {
  return (
    name
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  );
}

export type Values = Record<string, string | number | null | undefined>;

/** Fills in a table's text in one pass, so that braces in a model's words stay as they are. */
export function fill(template: string, values: Values): string {
  return template.replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}
