/** Finds the parts of a text that are not its answer: reasoning, and transcripts of tool calls. */

import {
  ambiguous_closers,
  reasoning_openings,
  reasoning_tags,
} from '../../../schemas/tables/envelopes.json';
import { Refusal } from './refusal';

/** `space` is a namespace with its colon, as in <mm:think>. */
export type Tag = { name: string; space: string };

export const CLOSER_OF = new Map(Object.entries(reasoning_tags.value));
/** n8n's memory stores a turn as "[Used tools: ...] answer", and models copy that. */
export const TRANSCRIPT_TAG = '[used tools:';
const CLOSING_TAGS = [...CLOSER_OF.values()].filter(
  (tag) => !ambiguous_closers.value.includes(tag),
);
const ALL_TAGS = [...CLOSER_OF.keys(), ...CLOSING_TAGS, TRANSCRIPT_TAG];

/** İ is the one character that would get longer, and so move what follows it. */
export function lowerInPlace(text: string): string {
  return text.replaceAll('İ', 'I').toLowerCase();
}

export function tagAt(text: string, position: number): Tag | undefined {
  const written = text.slice(position, position + 40).toLowerCase();
  const space = /^<[</]*([\p{L}\p{N}]+:)/u.exec(written)?.[1] ?? '';
  const head = written.replace(space, '');
  const name = ALL_TAGS.find((tag) => head.startsWith(tag));
  return name ? { name, space } : undefined;
}

/** The end of a tag of which the start, up to `position`, has been read. */
export function tagEnd(text: string, position: number): number {
  const rest = /^[a-z_| ]*>/.exec(lowerInPlace(text.slice(position, position + 20)));
  return position + (rest?.[0].length ?? 0);
}

/** Where the reasoning that this tag opens ends, or -1. */
export function reasoningEnd(lower: string, start: number, { name, space }: Tag): number {
  const closer = (CLOSER_OF.get(name) ?? '').replace('/', `/${space}`);
  const end = lower.indexOf(closer, start + name.length);
  return end < 0 ? -1 : tagEnd(lower, end + closer.length);
}

/** Where reasoning with no tags ends, or 0 if the text does not open with any. */
export function leadingReasoningEnd(text: string): number {
  for (const [opening, closer] of Object.entries(reasoning_openings.value)) {
    if (text.startsWith(opening) && text.includes(closer))
      return text.indexOf(closer) + closer.length;
  }
  return 0;
}

export function transcriptEnd(text: string, start: number): number {
  let depth = 0;
  for (let position = start; position < text.length; position++) {
    if (text[position] === '[') depth++;
    else if (text[position] === ']' && !--depth) return position + 1;
  }
  throw new Refusal('tool_call');
}

/** The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1. */
export function brokenDraftEnd(lower: string, start: number, failedAt: number): number {
  const end = Math.max(...CLOSING_TAGS.map((tag) => lower.lastIndexOf(tag)));
  // Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
  return end >= failedAt || (end > start && lower[end - 1] === '\n') ? end : -1;
}
