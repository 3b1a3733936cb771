/** Judges the text that stands around the JSON in a reply. */

import { engine_messages, tool_call_marks } from '../../../schemas/tables/envelopes.json';
import { SPACES, strip, stripEnd, stripStart } from '../text';
import { foldQuotes, keyStarts } from './quotes';
import { Refusal, type Repairs } from './refusal';

/** The reason code if the text is one of n8n's own messages, and otherwise nothing. */
export function engineReason(text: string): string {
  const opening = stripStart(text.slice(0, 200)).toLowerCase();
  if (opening.startsWith('http ') && opening.slice(0, 40).includes('there was an error:'))
    return 'agent_error';
  for (const [reason, openings] of Object.entries(engine_messages.value)) {
    if (openings.some((known) => opening.startsWith(known))) {
      // n8n wraps a sub-workflow's own message in "There was an error".
      return opening.includes('max iterations (') ? 'max_iterations' : reason;
    }
  }
  return '';
}

export function mentionsToolCall(prose: string): boolean {
  const lower = `\n${prose.toLowerCase()}`;
  return tool_call_marks.value.some((marks) => marks.every((mark) => lower.includes(mark)));
}

/** Whether the prose is really the rest of an object that closed early or never opened. */
function holdsLooseMembers(written: string, followsValue: boolean, hasCloser: boolean): boolean {
  const stretch = foldQuotes(written);
  if (followsValue) {
    const rest = stripStart(stretch, `${SPACES}}]`);
    const member = stripStart(rest, `${SPACES},`);
    // ", then:" is ordinary prose unless a brace is left over too.
    if ((member[0] === '"' || (rest[0] === ',' && hasCloser)) && keyStarts(member, 0)) return true;
    if (
      rest
        .split('}')
        .slice(0, -1)
        .some((piece) => stripEnd(piece).endsWith('"'))
    )
      return true;
  }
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
export function checkProse(stretches: string[], repairs: Repairs): void {
  const prose = stretches.join('\n');
  const words = withoutFences(prose);
  if (prose.includes('```') || prose.includes('~~~')) repairs.add('code_fence');
  if (!strip(words, `${SPACES}"\ufeff`)) return;
  if (!strip(words, `${SPACES}}]`)) {
    repairs.add('stray_closer');
    return;
  }
  if (mentionsToolCall(prose)) throw new Refusal('tool_call');
  const hasCloser = prose.includes('}');
  if (stretches.some((stretch, index) => holdsLooseMembers(stretch, index > 0, hasCloser)))
    throw new Refusal('malformed');
  repairs.add('surrounding_text');
}
