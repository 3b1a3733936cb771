/** Finds what is wrong with a model's reply, and whether its agent is getting anywhere. */

import { guard_defaults } from '../../schemas/tables/guard.json';
import { digest } from '../shared/digest';
import { faultIn, type Tool } from '../shared/n8n/tools';
import { textFault } from '../shared/optional';
import { sameResults } from '../shared/repeats';
import { isObject, parsed, show } from '../shared/values';
import type { WindDownReason } from '../shared/winding';
import type { Conversation, Message, ToolCall } from './conversation';

/** The tool through which an agent hands its answer to its output parser. */
export const PARSER_TOOL = 'format_final_json_response';
const MAX_SAME_RESULTS = guard_defaults.value.maxSameResults;

export type Fault = {
  reason:
    'unknown_tool' | 'invalid_arguments' | 'tool_call_as_text' | 'empty_answer' | 'wrong_format';
  tool?: string;
  cause?: string;
  /** Whether, after its correction, the reply may still go on to the agent. */
  mayGoOn?: boolean;
};

/** What an agent does with a faulty reply if the guard lets it through. */
export type Tolerance = {
  /** It may fail as a whole, tell its model, or run the tool all the same. */
  ofArguments: (tool: Tool) => 'fails' | 'reports' | 'ignores';
  /** Whether its output parser fails on an answer that does not fit, and does not mend it. */
  hasStrictParser: boolean;
  /** Whether an Outcome will tell a made-up value from a real one. */
  hasOutcome: boolean;
};

export function faultOf(reply: Message, tools: Tool[], tolerance: Tolerance): Fault | null {
  const fault = callFault(reply, tools, tolerance) ?? textFaultOf(reply, tools);
  const parser = tools.find(({ name }) => name === PARSER_TOOL);
  const cause =
    !fault && parser && tolerance.hasStrictParser && isAnswer(reply) && misfitOf(reply, parser);
  // With no Outcome, the parser's own error is safer than a value that looks like an answer.
  return cause
    ? { reason: 'wrong_format', tool: PARSER_TOOL, cause, mayGoOn: !tolerance.hasOutcome }
    : fault;
}

function callFault(reply: Message, tools: Tool[], { ofArguments }: Tolerance): Fault | null {
  const { tool_calls: calls = [], invalid_tool_calls: unreadable = [] } = reply;
  if (unreadable.length && !calls.length) {
    return { reason: 'invalid_arguments', tool: show(unreadable[0].name ?? ''), cause: 'not JSON' };
  }
  const unknown = calls.find(({ name }) => !tools.some((tool) => tool.name === name));
  if (unknown) return { reason: 'unknown_tool', tool: show(unknown.name) };
  for (const tool of tools.filter(({ name }) => name !== PARSER_TOOL)) {
    for (const { args } of calls.filter(({ name }) => name === tool.name)) {
      const reaction = ofArguments(tool);
      const cause = faultIn(tool, args, reaction === 'ignores');
      if (cause)
        return {
          reason: 'invalid_arguments',
          tool: tool.name,
          cause,
          mayGoOn: reaction !== 'fails',
        };
    }
  }
  return null;
}

export function textFaultOf(reply: Message, tools: Tool[]): Fault | null {
  const { tool_calls: calls = [], text } = reply;
  if (calls.length) return null;
  const named = tools.map(({ name }) => name).filter((name) => name && text.includes(name));
  const fault = textFault(text, named);
  // An answer may be an image, and an agent may be asked to write a call to another's tool.
  const hasFile =
    typeof reply.content !== 'string' &&
    reply.content.some(({ type }) => /image|inlineData|file|audio/.test(type ?? ''));
  if ((fault === 'empty' || fault === 'reasoning_only') && !hasFile)
    return { reason: 'empty_answer' };
  return fault === 'tool_call' && named.length ? { reason: 'tool_call_as_text' } : null;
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

/** Why an output parser would reject this answer, if it would. n8n also takes JSON as text, or in a fence. */
export function misfitOf({ tool_calls: calls, text }: Message, parser: Tool): string | undefined {
  const handed = calls?.find(({ name }) => name === PARSER_TOOL);
  if (handed) return faultIn(parser, handed.args);
  const bare = parsed(text);
  const isWrapped = isObject(bare) && Object.keys(bare).join() === 'output';
  if (bare !== undefined) return faultIn(parser, isWrapped ? bare : { output: bare });
  const lines = text.split('\n').map((line) => line.trim());
  const start = lines.findIndex((line) => line === '```' || line === '```json');
  const end = lines.indexOf('```', start + 1);
  const fenced = start < 0 || end < 0 ? undefined : parsed(lines.slice(start + 1, end).join('\n'));
  return fenced === undefined ? 'not JSON' : faultIn(parser, fenced);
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
