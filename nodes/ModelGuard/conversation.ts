/** Reads the messages that an agent sends its model, and adds a note to them. */

import type { JsonObject } from '../shared/contract';

/** JSON and code take more tokens than prose, for which 4 is usual. */
const BYTES_PER_TOKEN = 3.5;
/** A provider counts an image or a file by what it shows, not by its bytes. */
const TOKENS_PER_FILE = 1000;

export type ToolCall = { id?: string; name: string; args: JsonObject };
type Block = { type?: string; text?: string; id?: string; name?: string; input?: JsonObject };

/** What the guard uses of a LangChain message. */
export type Message = {
  content: string | Block[];
  text: string;
  getType(): string;
  name?: string;
  tool_call_id?: string;
  tool_calls?: ToolCall[];
  /** Calls whose arguments are not JSON. */
  invalid_tool_calls?: { name?: string }[];
  additional_kwargs: JsonObject;
  response_metadata?: JsonObject;
  usage_metadata?: { input_tokens?: number; output_tokens?: number; total_tokens?: number };
};

export type Conversation = {
  task: string;
  /** The agent's calls in this turn, without those that its memory recalls. */
  calls: (ToolCall & { result: string })[];
  /** How many messages hold those calls. */
  rounds: number;
};

/** With Anthropic's thinking on, AI Agent 3 writes its earlier calls as blocks. */
function callsIn({ tool_calls, content }: Message): ToolCall[] {
  if (tool_calls?.length || typeof content === 'string') return tool_calls ?? [];
  const blocks = content.filter(({ type }) => type === 'tool_use');
  return blocks.map(({ id, name = '', input = {} }) => ({ id, name, args: input }));
}

export function readConversation(messages: Message[]): Conversation {
  const isHuman = (message: Message) => message.getType() === 'human';
  const calls: Conversation['calls'] = [];
  const turn = messages.slice(messages.findLastIndex(isHuman) + 1);
  for (const message of turn) {
    calls.push(...callsIn(message).map((call) => ({ ...call, result: '' })));
    const answered =
      message.getType() === 'tool' && calls.findLast(({ id }) => id === message.tool_call_id);
    if (answered) answered.result = message.text;
  }
  // An item's images come in a message of their own, after its text.
  const task = messages.findLast(
    (message) => isHuman(message) && typeof message.content === 'string',
  );
  return {
    task: task?.text ?? '',
    calls,
    rounds: turn.filter((message) => message.getType() === 'ai').length,
  };
}

export function estimateTokens(messages: Message[]): number {
  let bytes = 0;
  let files = 0;
  for (const { content, tool_calls: calls } of messages) {
    for (const block of typeof content === 'string' ? [{ text: content }] : content) {
      if (/image|file|document|media|audio/.test(block.type ?? '')) files++;
      else bytes += Buffer.byteLength(block.text ?? JSON.stringify(block));
    }
    if (calls?.length) bytes += JSON.stringify(calls).length;
  }
  return Math.ceil(bytes / BYTES_PER_TOKEN) + files * TOKENS_PER_FILE;
}

/** The note ends the last message, because some providers take no user message after a tool's. */
export function withNote(messages: Message[], note: string): Message[] {
  const last = messages[messages.length - 1];
  const { content, name, tool_call_id, additional_kwargs } = last;
  const noted =
    typeof content === 'string'
      ? `${content}\n\n${note}`
      : [...content, { type: 'text', text: note }];
  const Kind = last.constructor as new (fields: Partial<Message>) => Message;
  return [
    ...messages.slice(0, -1),
    new Kind({ content: noted, name, tool_call_id, additional_kwargs }),
  ];
}
