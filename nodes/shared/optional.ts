/** Reads a reply when the contract is optional: only evidence of a fault is a reason to refuse. */

import { contract_fields, statuses } from '../../schemas/tables/contract.json';
import {
  agent_message_keys,
  engine_messages,
  everyday_marks,
  signs_of_code,
  tool_call_marks,
} from '../../schemas/tables/envelopes.json';
import { checkLanguage, type Contract, type Json, type JsonObject } from './contract';
import { normalizer, refusedContract } from './normalizer';
import {
  envelopeFault,
  isAgentMessage,
  isTextBlock,
  looksLikeSchema,
  outputKey,
} from './reader/envelopes';
import { count } from './text';
import { holdsSomething, isObject, parsed, show } from './values';

/** A fault that begins later than this is something that an answer speaks of. */
const OPENING_LENGTH = 400;
const ERROR_ITEM_KEYS = ['error', 'errorMessage', 'message', 'details', 'description', 'stack'];
const ERROR_PREFIX = /^(\w*error: )?(the |model output |received )?/;
// Tags such as <plan> and <analysis> are left out: a specialist may be asked to answer in them.
const REASONING =
  /^\s*(?:<(?:\w+:)?\|?(?:think|thought)[^]*?(?:<\|?\/(?:\w+:)?(?:think|thought)[^>]{0,20}>|$)|\[think\][^]*?(?:\[\/think\]|$)|◁think▷[^]*?(?:◁\/think▷|$)|<\|channel\|>analysis[^]*?(?:<\|channel\|>final(?:<\|message\|>)?|$))/i;
const OUR_STATUS =
  /\bstatus\W{0,3}:\W{0,3}(resolved|pending[_ -]?info|out[_ -]?of[_ -]?scope|needs[_ -]?human)\b/i;
/** What the reader says of a reply that set out to be the contract and is not one. */
const BROKEN_CONTRACT = [
  'truncated',
  'malformed',
  'conflicting',
  'schema_echo',
  'bad_number',
  'agent_error',
  'max_iterations',
  'tool_call',
];

function hasOnly(value: JsonObject, keys: string[]): boolean {
  return Object.keys(value).every((key) => keys.includes(key));
}

/** The reason code if the text is one of n8n's own messages, and not an answer about one. */
function engineFault(text: string): string {
  const opening = text.slice(0, OPENING_LENGTH).toLowerCase().replace(ERROR_PREFIX, '');
  const quotesItsCause = /^[^\n]{0,80}: ["`]/.test(opening);
  if (text.includes('\n\n') && !quotesItsCause) return '';
  const known = Object.entries(engine_messages.value);
  return known.find(([, parts]) => parts.some((part) => opening.startsWith(part)))?.[0] ?? '';
}

/** Whether the text is only a tool's name and arguments, as a model without tool support writes. */
function isOnlyCall(text: string): boolean {
  const call = parsed(text.replace(/^```\w*|```$/g, ''));
  if (!isObject(call) || !hasOnly(call, ['name', 'arguments', 'parameters', 'type', 'id']))
    return false;
  const given = call.arguments ?? call.parameters;
  const isToolName = typeof call.name === 'string' && /^[\w.-]+$/.test(call.name);
  return isToolName && isObject(given) && !looksLikeSchema(given);
}

/** Whether a line near the start opens with the markup of a call, outside any code sample. */
function isMarkedCall(text: string, tools: string[]): boolean {
  const opening = text.slice(0, OPENING_LENGTH).split(/```(?!tool_)/, 1)[0];
  if (/^(#|<!doctype|<html|<\?xml|[{[]\s*["{])/i.test(opening)) return false;
  const lines = `\n${opening.toLowerCase()}`;
  const hasCode = [...signs_of_code.value, ...tools].some((sign) => opening.includes(sign));
  return tool_call_marks.value.some(
    ([first, ...others]) =>
      (hasCode || !everyday_marks.value.includes(first)) &&
      lines.includes(first.startsWith('\n') ? first : `\n${first}`) &&
      others.every((mark) => lines.includes(mark)),
  );
}

/** The reason code if a model's text is nothing, only reasoning, an error or a call of some tool. */
export function textFault(written: string, knownTools: string[] = []): string {
  if (!written.trim()) return 'empty';
  const text = written.replace(REASONING, '').trim();
  if (!text) return 'reasoning_only';
  return (
    engineFault(text) || (isOnlyCall(text) || isMarkedCall(text, knownTools) ? 'tool_call' : '')
  );
}

/** The parts of a provider's response that may say how the model stopped; otherwise none. */
function providerParts(item: JsonObject): JsonObject[] {
  const choices = item.choices ?? item.candidates;
  const choice = Array.isArray(choices) && isObject(choices[0]) ? choices[0] : item;
  const message = [choice.message, choice.content, choice].find(
    (part) => isObject(part) && (part.role === 'assistant' || part.role === 'model'),
  );
  return message || isObject(item.promptFeedback) ? [item, choice, message].filter(isObject) : [];
}

/** The agent's or chain's answer in an item that holds nothing else; otherwise the item. */
function withoutWrapper(reply: unknown): unknown {
  if (!isObject(reply)) return reply;
  const isMessage = isAgentMessage(reply) && hasOnly(reply, agent_message_keys.value);
  if (isMessage && !envelopeFault(reply).reason)
    return reply[outputKey(reply)] ?? reply.text ?? reply.response ?? null;
  const key = ['output', 'response', 'text'].find(
    (name) => name in reply && hasOnly(reply, [name, 'intermediateSteps']),
  );
  return key ? reply[key] : reply;
}

function itemFault(item: JsonObject, readerReason: string): string {
  if (!Object.keys(item).length) return 'empty';
  const { error, errorMessage } = item;
  if (holdsSomething(error ?? errorMessage) && hasOnly(item, ERROR_ITEM_KEYS))
    return envelopeFault(item).reason;
  const parts = isAgentMessage(item) ? [item] : providerParts(item);
  const reported = parts.map((part) => envelopeFault(part).reason).find(Boolean);
  const isBlank = parts.length > 0 && ['empty', 'reasoning_only'].includes(readerReason);
  return reported ?? (isBlank ? readerReason : '');
}

/** The reason code if n8n, the provider or the text itself shows that there is no answer. */
function evidentFault(reply: unknown, readerReason: string): string {
  if (reply === null || reply === undefined) return 'empty';
  if (typeof reply === 'string') return textFault(reply);
  return isObject(reply) ? itemFault(reply, readerReason) : '';
}

/** Whether the text stops in the contract's first two keys, before any other shape could show. */
function isCutAtStart(text: string): boolean {
  const opening = /^[^{[#]*(\{.{0,80})$/s.exec(text.slice(0, OPENING_LENGTH))?.[1];
  const letters = opening?.replace(/[\s"'“”]/g, '').toLowerCase();
  if (!letters || text.length > OPENING_LENGTH) return false;
  return statuses.value.some((status) =>
    contract_fields.value.some((key) => `{status:${status},${key}:`.startsWith(letters)),
  );
}

/** Whether the reply sets out to be our contract, rather than JSON of the specialist's own. */
function attemptsContract(reply: unknown): boolean {
  if (Array.isArray(reply)) return false;
  const written = typeof reply === 'string' ? reply : show(reply, 20 * OPENING_LENGTH);
  const text = written.replace(REASONING, '').trim();
  if (isCutAtStart(text)) return true;
  const start = text.search(/\{\s*["'“]?(status|summary|data|missing)["'”]?\s*:/i);
  if (start < 0 || start > OPENING_LENGTH || /[{[]\s*(\S\w+\W?:|$)|^#/.test(text.slice(0, start)))
    return false;
  const hasKey = (name: string) => new RegExp(`\\b${name}["'”]?\\s*:`, 'i').test(text);
  const status = OUR_STATUS.exec(text)?.[1].toLowerCase();
  if (contract_fields.value.every(hasKey) || (status && status !== 'resolved')) return true;
  // "resolved" is also a ticket's status, so it counts only while no other key has come.
  return (
    status === 'resolved' &&
    /^\{[^:]*:[^:]*summary\W{0,3}:/i.test(text.slice(start)) &&
    (hasKey('missing') || !/\}[\s`]*$/.test(text) || count(text, '{') > count(text, '}'))
  );
}

/** Whether reading the reply as this contract would drop or move something that it holds. */
function holdsMore(reply: unknown, { status, hardwall }: Contract): boolean {
  if (Array.isArray(reply)) return reply.length > 1 && !(reply as Json[]).some(isTextBlock);
  if (!hardwall.ok) return false;
  const value = withoutWrapper(typeof reply === 'string' ? parsed(reply) : reply);
  if (isObject(value) && ('hardwall' in value || providerParts(value).length)) return false;
  const has = (repair: string) => hardwall.repairs.includes(repair);
  if (status === 'resolved' && has('extra_keys') && has('absent_field')) return true;
  const isWrapped = typeof value === 'string' || (isObject(value) && 'summary' in value);
  return has('envelope') && !isWrapped;
}

/**
 * The function it returns gives the contract, a refusal, or null for any other answer, which
 * goes on whole.
 */
export function optionalNormalizer({ language = 'en' }: { language?: string } = {}): (
  reply: unknown,
) => Contract | null {
  const checked = checkLanguage(language);
  const normalize = normalizer({ language, refuseQuoted: true });
  return (reply) => {
    const answer = withoutWrapper(reply);
    const contract = normalize(answer);
    const { hardwall } = contract;
    if (hardwall.ok) return holdsMore(answer, contract) ? null : contract;
    const reason = evidentFault(answer, hardwall.reason);
    if (reason) return refusedContract({ ...hardwall, reason, violations: [] }, checked);
    const isEarlierRefusal = isObject(answer) && isObject(answer.hardwall) && 'status' in answer;
    // A field at fault is evidence. Words that only seem to disown the contract go on with it.
    const isBroken = BROKEN_CONTRACT.includes(hardwall.reason) || hardwall.violations.length > 0;
    return isEarlierRefusal || (isBroken && attemptsContract(answer)) ? contract : null;
  };
}
