/** Turns what stands between two quotes into the text it means. */

import { isAlphanumericAt, wholeCharacters } from '../text';
import { Refusal, type Repairs } from './refusal';

// Python writes no printable ASCII as \xNN, so \x64 is part of a path.
const ESCAPE =
  /\\(u[\da-fA-F]{4}|x(?:[0189a-fA-F][\da-fA-F]|7[fF])|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[^]?)/g;
const LETTER_ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r', b: '\b', f: '\f' }));

export function noteLoneSurrogates(text: string, repairs: Repairs): string {
  const whole = wholeCharacters(text);
  if (whole !== text) repairs.add('lone_surrogate');
  return whole;
}

/** Reads JSON's and Python's escapes. A backslash that starts neither stays a backslash. */
export function unescape(written: string, position: number, repairs: Repairs): string {
  let letterEscapes = false;
  let strayBackslashes = false;
  const text = written.replace(ESCAPE, (whole, code: string, offset: number) => {
    const control = LETTER_ESCAPES.get(code);
    letterEscapes ||= control !== undefined || code === '\\';
    if (control || ['"', '/', '\\'].includes(code)) return control ?? code;
    if (code.length === 1 || code[0] !== 'u') repairs.add('odd_escape');
    if (code.length > 1) return String.fromCodePoint(parseInt(code.slice(1), 16));
    if (code && "'“”‘’".includes(code)) return code;
    if (code === '_' && offset && isAlphanumericAt(written, offset - 1)) return code;
    strayBackslashes ||= !'_$*#'.includes(code);
    return whole;
  });
  // In C:\docs\new, \d shows that \n may not be a line break.
  if (strayBackslashes && letterEscapes) throw new Refusal('malformed', position);
  return noteLoneSurrogates(text, repairs);
}
