/** Reads what n8n and the providers say about a reply in the objects they wrap it in. */

import {
  ending_keys,
  endings,
  metadata_keys,
  passed_over,
  refusing_keys,
  refusing_values,
} from '../../../schemas/tables/envelopes.json';
import type { Json, JsonObject } from '../contract';
import { holdsSomething, isObject } from '../values';
import { engineReason } from './prose';

type Marks = Record<string, Record<string, string[]>>;

const REFUSING_KEYS = new Map(Object.entries(refusing_keys.value));

/** What the table says of the first of its keys and values that the envelope holds. */
function markedAs(envelope: JsonObject, table: Marks): string {
  for (const [key, value] of Object.entries(envelope)) {
    // LangChain's id is a path that ends in the kind of message.
    const mark = Array.isArray(value) ? value[value.length - 1] : value;
    if (!Object.hasOwn(table, key) || (typeof mark !== 'string' && typeof mark !== 'boolean'))
      continue;
    for (const [meaning, values] of Object.entries(table[key])) {
      if (values.includes(String(mark).toLowerCase())) return meaning;
    }
  }
  return '';
}

/** "reasoning" or "other" for a part that is not the model's answer, and otherwise nothing. */
export function passedOverAs(envelope: JsonObject): string {
  return markedAs(envelope, passed_over.value);
}

/** Whether this is a piece of the answer's text, which providers may split at any character. */
export function isTextBlock(block: Json): boolean {
  return (
    isObject(block) &&
    typeof block.text === 'string' &&
    (block.type === undefined || block.type === 'text' || block.type === 'output_text') &&
    !passedOverAs(block) &&
    !isAgentMessage(block)
  );
}

/** Whether this is the item of n8n's Message an Agent. */
export function isAgentMessage(item: JsonObject): boolean {
  return 'structuredOutput' in item && 'finishReason' in item;
}

/** The field in which an agent would have put its whole answer. */
export function outputKey(item: JsonObject): string {
  const isStructured = isAgentMessage(item) && item.structuredOutput !== null;
  return isStructured && !('output' in item) ? 'structuredOutput' : 'output';
}

/** The reason code if the envelope reports a cut or a failure, and its message if it has one. */
export function envelopeFault(envelope: JsonObject): { reason: string; message: string } {
  for (const [key, value] of Object.entries(envelope)) {
    const reason = REFUSING_KEYS.get(key);
    if (reason && holdsSomething(value)) {
      const given = isObject(value) ? value.message : value;
      const message = typeof given === 'string' ? given : '';
      return { reason: (reason === 'agent_error' && engineReason(message)) || reason, message };
    }
    if (key === 'action_input' && envelope.action !== 'Final Answer')
      return { reason: 'tool_call', message: '' };
    if (typeof value === 'string' && ending_keys.value.includes(key)) {
      const known = Object.entries(endings.value).find(([, said]) =>
        said.includes(value.toLowerCase()),
      );
      if (known?.[0] !== 'finished') return { reason: known?.[0] ?? 'truncated', message: '' };
    }
    if (isObject(value) && metadata_keys.value.includes(key)) {
      const fault = envelopeFault(value);
      if (fault.reason) return fault;
    }
  }
  return { reason: markedAs(envelope, refusing_values.value), message: '' };
}

/** Whether this is a tool's name and arguments, as a model without tool support writes them. */
export function isJsonCall(value: Json): boolean {
  if (!isObject(value)) return false;
  const name = holdsSomething(value.name) ? value.name : value.function;
  const hasName = typeof name === 'string' || isObject(name);
  const hasArguments = ['arguments', 'parameters', 'args', 'input', 'function'].some(
    (key) => key in value,
  );
  return (hasName && hasArguments) || envelopeFault(value).reason === 'tool_call';
}

export function looksLikeSchema(value: JsonObject): boolean {
  return (
    isObject(value.properties) &&
    (value.type === 'object' || '$schema' in value || Object.keys(value).length === 1)
  );
}
