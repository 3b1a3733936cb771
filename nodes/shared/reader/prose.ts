/** Judges the text that stands around the JSON in a reply. */

import { engine_messages, tool_call_marks } from '../../../schemas/tables/envelopes.json';
import { isAlphanumericAt, SPACES, strip, stripEnd, stripStart, wordsOf } from '../text';
import { foldQuotes, keyStarts, QUOTES } from './quotes';
import { Refusal } from './refusal';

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
function continuesObject(after: string): boolean {
  const rest = stripStart(after, `${SPACES}}]`);
  const member = stripStart(rest, `${SPACES},`);
  const isQuoted = /^["'“]/.test(member);
  if (rest[0] === ',' && isQuoted) return true;
  // ", then:" is ordinary prose unless a brace is left over too.
  const mayBeKey = isQuoted || (rest[0] === ',' && after.includes('}'));
  if ((mayBeKey || /^(missing|data)/.test(member)) && keyStarts(member, 0)) return true;
  const paragraph = wordsOf(after.split('\n\n', 1)[0].split('```', 1)[0]).join('');
  const hasMembers =
    paragraph.includes('","') && paragraph.includes('":') && !/^[\r\n]/.test(after);
  return hasMembers || paragraph.includes('"}');
}

/** Whether the prose before a value is really the start of an object that holds the value. */
function opensObject(before: string, clues: string[]): boolean {
  const label = stripEnd(before).slice(-200);
  if (!label.endsWith(':')) return false;
  const brace = label.lastIndexOf('{');
  const inside = brace > label.lastIndexOf('}') ? label.slice(brace + 1).toLowerCase() : '';
  const hasClue = inside !== '' && clues.some((clue) => inside.includes(clue));
  const quote = label.slice(-2, -1);
  const keyStart = QUOTES.includes(quote) ? label.slice(0, -2).lastIndexOf(quote) : -1;
  const isKey = keyStart > 0 && stripEnd(label.slice(0, keyStart)).endsWith(',');
  return hasClue || isKey || isAlphanumericAt(inside, 0) || label.endsWith('\ndata:');
}

/** A value is no answer if it is the argument of a call, or a piece of a broken object. */
export function refuseFragment(before: string, after: string, clues: string[]): void {
  if (/[\p{L}\p{N}]\($/u.test(before.slice(-3))) throw new Refusal('tool_call');
  if (opensObject(foldQuotes(before), clues) || continuesObject(foldQuotes(after)))
    throw new Refusal('malformed');
}

/** The prose on either side of a value, without the Markdown fence that holds the value. */
export function withoutFence(before: string, after: string): [string, string] {
  for (const mark of '`~') {
    const fence = mark.repeat(3);
    const start = before.lastIndexOf(fence);
    const language = strip(before.slice(start + 3), `${SPACES}>"`);
    if (start < 0 || !/^[\p{L}\p{N}]{0,11}$/u.test(language)) continue;
    const head = before.slice(0, start);
    const opened = `${stripEnd(head, mark)}\n`;
    if (stripStart(after, `${SPACES}}]>"`).startsWith(fence))
      return [opened, `\n${stripStart(after.slice(after.indexOf(fence)), mark)}`];
    if (language.toLowerCase().startsWith('json') || !strip(head)) return [opened, after];
  }
  return [before, after];
}

/** Whether this only wraps a value, as a lone tag, a quote mark or a stray bracket does. */
export function isMarkup(prose: string): boolean {
  const marks = strip(prose.replaceAll('```json', ''), `${SPACES}\ufeff\`~"{}[]*.,;`);
  const isEnclosed = marks.startsWith('<') && marks.endsWith('>') && !marks.includes(' ');
  const isTag = isEnclosed && (!marks.includes('<', 1) || marks[1] === '|');
  return isTag || !strip(marks, `${SPACES}>`);
}
