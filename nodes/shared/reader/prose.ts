/** Judges the text that stands around the JSON in a reply. */

import { engine_messages, tool_call_marks } from '../../../schemas/tables/envelopes.json';
import { isAlphanumericAt, SPACES, strip, stripEnd, stripStart } from '../text';
import { foldQuotes, keyStarts } from './quotes';
import { Refusal, type Repairs } from './refusal';

/** The reason code if the prose holds one of n8n's own messages, and otherwise nothing. */
export function engineReason(prose: string): string {
  const lower = prose.toLowerCase();
  const known = Object.entries(engine_messages.value);
  return (
    known.find(([, messages]) => messages.some((message) => lower.includes(message)))?.[0] ?? ''
  );
}

/** JSON beside one of n8n's messages or a written-out tool call is not the model's answer. */
export function refuseForeignProse(prose: string): void {
  const lower = `\n${prose.toLowerCase()}`;
  const reason = engineReason(lower);
  if (reason) throw new Refusal(reason);
  if (tool_call_marks.value.some((marks) => marks.every((mark) => lower.includes(mark))))
    throw new Refusal('tool_call');
}

/** Whether the prose after a value is really the rest of an object that closed early. */
function continuesObject(stretch: string, hasCloser: boolean): boolean {
  const rest = stripStart(stretch, `${SPACES}}]`);
  const member = stripStart(rest, `${SPACES},`);
  const isQuoted = /^["'“]/.test(member);
  if (rest[0] === ',' && isQuoted) return true;
  // ", then:" is ordinary prose unless a brace is left over too.
  const mayBeKey = isQuoted || (rest[0] === ',' && hasCloser) || /^(missing|data)/.test(member);
  if (mayBeKey && keyStarts(member, 0)) return true;
  const beforeBraces = rest.split('}').slice(0, -1);
  return beforeBraces.some((piece) => stripEnd(piece).endsWith('"'));
}

/** Whether the prose before a value is really the start of an object that holds the value. */
function opensObject(stretch: string, clues: string[]): boolean {
  const label = stripEnd(stretch);
  if (!label.endsWith(':')) return false;
  const brace = label.lastIndexOf('{');
  const inside = brace > label.lastIndexOf('}') ? label.slice(brace + 1).toLowerCase() : '';
  const hasClue = inside !== '' && clues.some((clue) => inside.includes(clue));
  return hasClue || isAlphanumericAt(inside, 0) || label.endsWith('\ndata:');
}

/** Whether the prose has a comma, a quoted key and a colon, as only an object has. */
function holdsLooseMembers(stretch: string): boolean {
  for (const { 0: mark, index: end } of stretch.matchAll(/["'“]:/g)) {
    const from = Math.max(end - 80, 0);
    const offset = stretch.slice(from, end).lastIndexOf(mark[0]);
    const start = from + offset;
    if (offset >= 0 && stripEnd(stretch.slice(Math.max(start - 80, 0), start)).endsWith(','))
      return true;
  }
  return false;
}

/** The prose without the marks that open and close a Markdown code block. */
export function withoutFences(prose: string): string {
  const [first, ...others] = prose.replaceAll('~~~', '```').split('```');
  const pieces = others.map((piece) =>
    stripStart(piece, '`~').replace(/^[jJ][sS][oO][nN][5c]*/, ''),
  );
  return strip(first + pieces.join(''));
}

/** Refuses prose that casts doubt on the JSON beside it, and names the repairs for the rest. */
export function checkProse(stretches: string[], clues: string[], repairs: Repairs): void {
  const prose = stretches.join('\n');
  const words = withoutFences(prose);
  if (prose.includes('```') || prose.includes('~~~')) repairs.add('code_fence');
  if (!strip(words, `${SPACES}"\ufeff`)) return;
  if (!strip(words, `${SPACES}}]`)) {
    repairs.add('stray_closer');
    return;
  }
  refuseForeignProse(prose);
  const hasCloser = prose.includes('}');
  for (const [index, stretch] of stretches.map(foldQuotes).entries()) {
    const precedesValue = index < stretches.length - 1;
    if (precedesValue && /[\p{L}\p{N}]\($/u.test(stretch.slice(-3))) throw new Refusal('tool_call');
    if (
      holdsLooseMembers(stretch) ||
      (index && continuesObject(stretch, hasCloser)) ||
      (precedesValue && opensObject(stretch, clues))
    ) {
      throw new Refusal('malformed');
    }
  }
  repairs.add('surrounding_text');
}

/** If the first object opens in a Markdown block quote, the text without that quote's marks. */
export function withoutQuoteMarks(text: string): string {
  const start = text.lastIndexOf('\n', text.indexOf('{')) + 1;
  if (!text.includes('{') || text[start] !== '>') return text;
  const lines = text.slice(start).split('\n');
  let index = 0;
  for (; lines[index]?.startsWith('>'); index++) lines[index] = lines[index].replace(/^> ?/, '');
  const rest = lines.slice(index).join('');
  // The model goes on to speak of it, so these are someone else's words.
  if (strip(rest) && !rest.includes('{')) throw new Refusal('prose');
  return text.slice(0, start) + lines.join('\n');
}
