/** Calls a LangChain chat model, and plays a reply to an agent that listens for a stream. */

import type { Tool } from '../../shared/n8n/tools';
import type { Message, ToolCall } from '../conversation';
import { PARSER_TOOL } from '../faults';

type Run = {
  handleLLMNewToken(token: string): Promise<void>;
  handleLLMEnd(output: { generations: { text: string; message: Message }[][] }): Promise<void>;
};
type Callbacks = {
  handlers?: { lc_prefer_streaming?: boolean }[];
  handleChatModelStart(model: unknown, messages: Message[][]): Promise<Run[]>;
};
export type Config = { callbacks?: Callbacks | never[]; signal?: AbortSignal };
export type Prompt = { toChatMessages(): Message[] };

type Chunk = Message & { concat(next: Chunk): Chunk };
export type Runnable = {
  invoke(messages: Message[], config: Config): Promise<Message>;
  stream(messages: Message[], config: Config): Promise<AsyncIterable<Chunk>>;
};
export type ChatModel = Runnable & {
  callbacks?: unknown;
  useResponsesApi?: boolean;
  bindTools?(tools: Tool[], options?: object): Runnable;
  toJSON(): unknown;
  _llmType(): string;
};

/** How a text begins that may turn out to be a tool call, or reasoning with no answer after it. */
const DOUBTFUL_OPENING = /^\s*([{[<`◁]|$)/;

/** The model for a wind-down: it can call nothing, or only the output parser. */
export function withoutTools(model: ChatModel, tools: Tool[]): Runnable {
  const parser = tools.filter(({ name }) => name === PARSER_TOOL);
  // These two are never sent a tool choice. Others, such as Anthropic, reject a history of calls
  // unless the tools stay declared.
  const ignoresChoice = model.useResponsesApi === true || model._llmType() === 'ollama';
  if (parser.length) return model.bindTools?.(parser) ?? model;
  return ignoresChoice || !tools.length
    ? model
    : (model.bindTools?.(tools, { tool_choice: 'none' }) ?? model);
}

/** A message of the class that LangChain expects, which the nodes cannot import. */
export function modelMessage(model: ChatModel, content: string, calls: ToolCall[]): Message {
  const kind = model.constructor as unknown as {
    _convertInputToPromptValue(input: unknown[]): Prompt;
  };
  return kind
    ._convertInputToPromptValue([{ role: 'assistant', content, tool_calls: calls }])
    .toChatMessages()[0];
}

/** Anthropic's last count includes the one that opens its stream, and LangChain would add the two. */
function withoutOpeningCount(model: ChatModel, first: Chunk): Chunk {
  const usage = first.usage_metadata;
  if (usage && model._llmType() === 'anthropic' && !first.text && !first.tool_calls?.length) {
    first.usage_metadata = { ...usage, output_tokens: 0, total_tokens: usage.input_tokens };
  }
  return first;
}

/**
 * A streaming agent does not read what the guard returns. It reads the events of any chat model,
 * tool calls included. So the real model is kept from it, and the guard sends the events itself.
 */
export function speakerFor(model: ChatModel, messages: Message[], config: Config) {
  const listeners = config.callbacks as Callbacks | undefined;
  const isListening = listeners?.handlers?.some((handler) => handler.lc_prefer_streaming) ?? false;
  /** What the agent has heard of the latest call. */
  let heard: { run: Run; length: number } | undefined;

  async function say(text: string): Promise<Run> {
    heard ??= {
      run: (await (listeners as Callbacks).handleChatModelStart(model.toJSON(), [messages]))[0],
      length: 0,
    };
    if (text) await heard.run.handleLLMNewToken(text);
    heard.length += text.length;
    return heard.run;
  }

  return {
    /** With `isLive`, a text that looks like an answer reaches the customer as it comes. */
    async call(
      runnable: Runnable,
      sent: Message[],
      signal: AbortSignal | undefined,
      isLive: boolean,
    ): Promise<Message> {
      if (!isListening) return await runnable.invoke(sent, { ...config, signal });
      heard = undefined;
      let reply: Chunk | undefined;
      let unsaid = '';
      for await (const chunk of await runnable.stream(sent, { ...config, signal, callbacks: [] })) {
        reply = reply?.concat(chunk) ?? withoutOpeningCount(model, chunk);
        unsaid += chunk.text;
        if (!isLive || (!heard && DOUBTFUL_OPENING.test(unsaid))) continue;
        await say(unsaid);
        unsaid = '';
      }
      // LangChain drops the event with which the Responses API ends a reply that was cut.
      if (reply && model.useResponsesApi && !reply.usage_metadata?.output_tokens) {
        reply.response_metadata = { ...reply.response_metadata, finish_reason: 'length' };
      }
      return reply ?? modelMessage(model, '', []);
    },

    /** Ends the stream with the reply that the agent is to act on. */
    async finish(reply: Message, isLatestCall: boolean): Promise<void> {
      if (!isListening) return;
      if (!isLatestCall) heard = undefined;
      const run = await say(reply.text.slice(heard?.length ?? 0));
      await run.handleLLMEnd({ generations: [[{ text: reply.text, message: reply }]] });
    },
  };
}
