/** Finds what is wrong with a model's reply, and whether its agent is getting anywhere. */

import { digest } from '../shared/digest';
import { faultIn, type Tool } from '../shared/n8n/tools';
import { textFault } from '../shared/optional';
import { sameResults } from '../shared/repeats';
import { parsed, show } from '../shared/values';
import type { WindDownReason } from '../shared/winding';
import type { Conversation, Message, ToolCall } from './conversation';

/** The tool through which an agent hands its answer to its output parser. */
export const PARSER_TOOL = 'format_final_json_response';
const MAX_SAME_RESULTS = 3;

export type Fault = {
  reason: 'unknown_tool' | 'invalid_arguments' | 'tool_call_as_text' | 'empty_answer';
  tool?: string;
  cause?: string;
  /** Whether the agent can take the reply as it is, and tell its model what went wrong. */
  isSurvivable?: boolean;
};

/** `checksArguments` says that the agent fails as a whole on a tool's invalid arguments. */
export function faultOf(reply: Message, tools: Tool[], checksArguments: boolean): Fault | null {
  const { tool_calls: calls = [], invalid_tool_calls: unreadable = [], text } = reply;
  if (unreadable.length && !calls.length) {
    return { reason: 'invalid_arguments', tool: show(unreadable[0].name ?? ''), cause: 'not JSON' };
  }
  const unknown = calls.find(({ name }) => !tools.some((tool) => tool.name === name));
  if (unknown) return { reason: 'unknown_tool', tool: show(unknown.name) };
  for (const tool of tools) {
    for (const { args } of calls.filter(({ name }) => name === tool.name)) {
      const cause = faultIn(tool, args);
      // An output parser has the last word on its own arguments, and may be set to mend them.
      const isSurvivable = !checksArguments || 'isFutile' in tool || tool.name === PARSER_TOOL;
      if (cause) return { reason: 'invalid_arguments', tool: tool.name, cause, isSurvivable };
    }
  }
  if (calls.length) return null;
  const fault = textFault(text);
  // An answer may be an image, and an agent may be asked to write a call to another's tool.
  const hasFile =
    typeof reply.content !== 'string' &&
    reply.content.some(({ type }) => /image|inlineData|file|audio/.test(type ?? ''));
  if ((fault === 'empty' || fault === 'reasoning_only') && !hasFile)
    return { reason: 'empty_answer' };
  const isOwnTool = tools.some(({ name }) => name && text.includes(name));
  return fault === 'tool_call' && isOwnTool ? { reason: 'tool_call_as_text' } : null;
}

/** Whether the reply ends the agent's work, as opposed to asking for tools. */
export function isAnswer({ tool_calls: calls = [] }: Message): boolean {
  return !calls.length || calls.some(({ name }) => name === PARSER_TOOL);
}

/** What an answer says: its text, or what it hands to the output parser. */
export function wordsOf({ tool_calls: calls, text }: Message): string {
  const handed = calls?.find(({ name }) => name === PARSER_TOOL);
  return handed ? JSON.stringify(handed.args) : text;
}

/** Whether an output parser will take this answer. n8n also tries a text that is JSON. */
export function fitsParser(reply: Message, parser: Tool): boolean {
  const value = parsed(wordsOf(reply));
  const forms = reply.tool_calls?.length ? [value] : [value, { output: value }];
  return value !== undefined && forms.some((form) => !faultIn(parser, form as never));
}

/**
 * Equal for identical calls. In the calls that it recalls, AI Agent 3 adds `tool` and overwrites
 * `id`, so a call that has an `id` of its own is never taken for a repeat there.
 */
function idOf({ id, name, args }: ToolCall): string {
  const own = Object.entries(args).filter(
    ([key, value]) => !(key === 'id' && value === id) && !(key === 'tool' && value === name),
  );
  return digest([name, Object.fromEntries(own)]);
}

/** Why every one of the reply's calls is pointless, if it is. One that is not keeps the agent going. */
export function deadlockOf(
  reply: Message,
  { calls }: Conversation,
  tools: Tool[],
  itemIndex: number,
): WindDownReason | null {
  const planned = reply.tool_calls ?? [];
  const earlierTools = calls.map(({ name }) => name);
  const isRefused = planned.map(({ name, args }) =>
    Boolean(
      tools.find((tool) => tool.name === name)?.isFutile?.({ args, itemIndex, earlierTools }),
    ),
  );
  if (isRefused.every(Boolean)) return 'ignored_refusal';
  if (calls.length < MAX_SAME_RESULTS) return null;
  const made = calls.map((call) => ({
    id: idOf(call),
    ending: { failed: false, digest: call.result },
  }));
  const isPointless = (call: ToolCall, at: number) =>
    isRefused[at] || sameResults(made, idOf(call)) >= MAX_SAME_RESULTS;
  return planned.every(isPointless) ? 'repeated_call' : null;
}
