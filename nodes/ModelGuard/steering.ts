/** Takes one of an agent's requests to its model through to a reply that the agent can use. */

import { model_guard_texts } from '../../schemas/tables/model_guard.json';
import type { JsonObject, Language } from '../shared/contract';
import type { Tool, Zod } from '../shared/n8n/tools';
import { fill, type Values } from '../shared/text';
import type { WindDownReason } from '../shared/winding';
import type { Shortage } from './budget';
import { type Conversation, type Message, type ToolCall, withNote } from './conversation';
import {
  deadlockOf,
  faultOf,
  isAnswer,
  misfitOf,
  PARSER_TOOL,
  textFaultOf,
  type Tolerance,
} from './faults';
import { placeholderFor } from './placeholder';

export type Purpose = 'request' | 'correction' | 'wind_down' | 'fallback';

export type Request = {
  messages: Message[];
  conversation: Conversation;
  tools: Tool[];
  itemIndex: number;
  isLastIteration: boolean;
  tolerance: Tolerance;
  language: Language;
  fallbackAnswer: string;
};

/** The model, behind the budget and the log. */
export type Model = {
  shortage(messages: Message[]): Shortage | null;
  /** Gives null if the time ran out first. */
  send(
    messages: Message[],
    purpose: Purpose,
    reason: WindDownReason | null,
  ): Promise<Message | null>;
  /** A reply that no model wrote. */
  write(text: string, calls: ToolCall[], reason: WindDownReason): Message;
};

export type Steered = { reply: Message; woundDown: WindDownReason | null };

function say(text: keyof typeof model_guard_texts.value, language: Language, values: Values = {}) {
  return fill(model_guard_texts.value[text][language], values);
}

function noted({ messages, language }: Request, text: string): Message[] {
  return withNote(messages, say('note', language, { text }));
}

/** One call with no tools, or else the fallback answer. */
async function windDown(request: Request, model: Model, reason: WindDownReason): Promise<Steered> {
  const { tools, language, fallbackAnswer } = request;
  const parser = tools.find(({ name }) => name === PARSER_TOOL);
  const how = parser ? ` ${say('through_parser', language, { tool: PARSER_TOOL })}` : '';
  const messages = noted(request, say('wind_down', language) + how);
  const reply = model.shortage(messages)?.isSpent
    ? null
    : await model.send(messages, 'wind_down', reason).catch(() => null);
  const hasWords = reply && !reply.tool_calls?.length && !textFaultOf(reply, tools);
  if (reply && (parser ? isAnswer(reply) && !misfitOf(reply, parser) : hasWords))
    return { reply, woundDown: reason };

  const text = hasWords ? reply.text : fallbackAnswer || say('fallback_answer', language);
  if (!parser) return { reply: model.write(text, [], reason), woundDown: reason };
  const args = placeholderFor(parser.schema as Zod, text) as JsonObject;
  return {
    reply: model.write('', [{ id: 'fallback', name: PARSER_TOOL, args }], reason),
    woundDown: reason,
  };
}

export async function steer(request: Request, model: Model): Promise<Steered> {
  const { conversation, tools, itemIndex, isLastIteration, tolerance, language } = request;
  let { messages } = request;
  let corrected: WindDownReason | null = null;
  for (;;) {
    const shortage = model.shortage(messages);
    // An agent that has gathered nothing yet has nothing to wind down with, and may need one call only.
    if (shortage && (shortage.isSpent || conversation.calls.length))
      return await windDown(request, model, shortage.reason);
    const reply = await model.send(messages, corrected ? 'correction' : 'request', corrected);
    if (!reply) return await windDown(request, model, 'max_seconds');

    // Only now, since a healthy agent may well answer on its last iteration.
    if (!isAnswer(reply)) {
      const deadlock = isLastIteration
        ? 'last_iteration'
        : deadlockOf(reply, conversation, tools, itemIndex);
      if (deadlock) return await windDown(request, model, deadlock);
    }
    const fault = faultOf(reply, tools, tolerance);
    if (!fault || (corrected && fault.mayGoOn)) return { reply, woundDown: null };
    if (corrected) return await windDown(request, model, fault.reason);
    corrected = fault.reason;
    const names = tools.flatMap(({ name }) => name ?? []).join(', ') || '-';
    messages = noted(
      request,
      say(fault.reason, language, { tool: fault.tool, cause: fault.cause, tools: names }),
    );
  }
}
