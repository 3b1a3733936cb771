/** Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings. */

import { max_raw_characters, max_reply_depth } from '../../../schemas/tables/contract.json';
import { reasoning_keys, wrapper_keys } from '../../../schemas/tables/envelopes.json';
import type { Json, JsonObject, RefusalReport } from '../contract';
import { count, firstCharacters, SPACES, strip, wholeCharacters } from '../text';
import { holdsSomething, isObject, show } from '../values';
import { envelopeFault, isTextBlock, looksLikeSchema, passedOverAs } from './envelopes';
import { takeIn } from './intake';
import { readValue } from './parser';
import { checkProse, engineReason, mentionsToolCall, withoutFences } from './prose';
import { foldQuotes, QUOTES } from './quotes';
import { Refusal, type Repairs } from './refusal';
import { type Found, scanText } from './scanner';

/** A doubtful value looks a little like an answer, as a quoted tool result or a template does. */
export type Kind = 'answer' | 'doubtful' | 'envelope';

/** What is being looked for. */
export type Target = {
  /** `verbatim` says that the value is exactly what a text spelled out. */
  kindOf: (value: Json, verbatim: boolean) => Kind;
  /** Whether an answer has so much that nothing can be missing but its last brace. */
  isComplete: (answer: Json) => boolean;
  /** Lower-case words that show broken JSON to be an attempt at the answer. */
  clues: string[];
  /** Whether the answer is itself a text, and so needs no quotes. */
  isText: boolean;
};

/** What has been learned about one reply so far. */
export type Reading = {
  target: Target;
  repairs: Repairs;
  /** The outermost text, which a refusal keeps. */
  raw: string;
  /** The reason to give if no answer turns up. */
  instead: string;
};

export function newReading(target: Target): Reading {
  return { target, repairs: new Set(), raw: '', instead: 'empty' };
}

/** The text as one quoted text, number or literal, if that is all it is. */
function wholeScalar(written: string): Found[] {
  const text = strip(written, `${SPACES}\ufeff`);
  if (!text || !`${QUOTES}-0123456789tfnTFN`.includes(text[0])) return [];
  const parsed = readValue(`${text} `, `${foldQuotes(text)} `, 0);
  return parsed instanceof Refusal || parsed.end !== text.length ? [] : [parsed];
}

function valuesInProse(prose: string, reasoned: boolean, reading: Reading): Found[] {
  if (mentionsToolCall(prose)) throw new Refusal('tool_call');
  const words = withoutFences(prose);
  const found = wholeScalar(words);
  if (!found.length && words) {
    if (!reading.target.isText) reading.instead = reasoned ? 'reasoning_only' : 'prose';
    else if (words[0] === '"' && count(words, '"') === 1) throw new Refusal('truncated');
    else found.push({ value: words, repairs: new Set() });
  }
  if (found.length && words !== prose) reading.repairs.add('code_fence');
  return found;
}

function valuesInText(text: string, reading: Reading, encodings: number): Found[] {
  const scalar = wholeScalar(text);
  if (scalar.length) return scalar;
  const { found, prose, reasoned } = scanText(text, reading.target.clues, encodings);
  if (reasoned) {
    reading.repairs.add('reasoning');
    reading.instead = 'reasoning_only';
  }
  if (!found.length) return valuesInProse(strip(prose.join('')), reasoned, reading);
  if (prose.some(Boolean)) checkProse(prose, reading.repairs);
  return found;
}

/** What a model quotes on its way to the answer does not compete with it. */
function withoutQuotations(found: Found[], { target, repairs }: Reading): Found[] {
  const kinds = found.map(({ value }) => target.kindOf(value, true));
  const first = kinds.indexOf('answer');
  const kept = found.filter(
    ({ value }, index) =>
      index >= first || !(kinds[index] === 'doubtful' || (isObject(value) && 'error' in value)),
  );
  if (kept.length < found.length) repairs.add('surrounding_text');
  return kept;
}

function answersInText(text: string, reading: Reading, depth: number, encodings: number): Json[] {
  reading.raw ||= text;
  const reason = '{`<'.includes(text.charAt(0)) ? '' : engineReason(text);
  if (reason) throw new Refusal(reason);
  const found = valuesInText(text, reading, encodings);
  return (found.length > 1 ? withoutQuotations(found, reading) : found).flatMap(
    ({ value, repairs }) => {
      const inner = findAnswers(value, true, reading, depth + 1, encodings + 1);
      if (repairs.has('last_brace') && !(inner.length && inner.every(reading.target.isComplete)))
        throw new Refusal('truncated');
      for (const name of inner.length ? repairs : ['surrounding_text']) reading.repairs.add(name);
      return inner;
    },
  );
}

function answersInList(
  members: Json[],
  reading: Reading,
  depth: number,
  encodings: number,
): Json[] {
  const pieces: Json[] = [];
  let unanswered = false;
  const answers = members.flatMap((member) => {
    if (isObject(member) && isTextBlock(member) && !('status' in member)) {
      const { reason } = envelopeFault(member);
      if (reason) throw new Refusal(reason);
      pieces.push(member.text);
      return [];
    }
    const inner = findAnswers(member, false, reading, depth + 1, encodings);
    unanswered ||= !inner.length && !(isObject(member) && ('type' in member || 'role' in member));
    return inner;
  });
  // One of several items has an answer and another has none: neither speaks for both.
  if (answers.length && unanswered) throw new Refusal('conflicting');
  return pieces.length
    ? answers.concat(answersInText((pieces as string[]).join(''), reading, depth + 1, encodings))
    : answers;
}

function answersInEnvelope(
  envelope: JsonObject,
  reading: Reading,
  depth: number,
  encodings: number,
): Json[] {
  const passedOver = passedOverAs(envelope);
  if (
    passedOver === 'reasoning' ||
    reasoning_keys.value.some((key) => holdsSomething(envelope[key]))
  ) {
    reading.instead = 'reasoning_only';
  }
  if (passedOver) return [];
  const { reason, message } = envelopeFault(envelope);
  if (reason) {
    reading.raw ||= message;
    throw new Refusal(reason);
  }
  const keys = Object.keys(envelope).filter((key) => wrapper_keys.value.includes(key));
  if (
    !keys.length &&
    Object.values(envelope).some(holdsSomething) &&
    reading.instead !== 'reasoning_only'
  ) {
    reading.instead = looksLikeSchema(envelope) ? 'schema_echo' : 'wrong_shape';
  }
  return keys.flatMap((key) => findAnswers(envelope[key], false, reading, depth + 1, encodings));
}

/** Every answer in a value. */
export function findAnswers(
  value: Json,
  verbatim: boolean,
  reading: Reading,
  depth: number,
  encodings: number,
): Json[] {
  if (reading.target.kindOf(value, verbatim) !== 'envelope') return [value];
  if (depth > max_reply_depth.value) throw new Refusal('too_deep');
  if (typeof value === 'string') {
    const answers = answersInText(value, reading, depth, encodings);
    if (answers.length && encodings) reading.repairs.add('double_encoded');
    return answers;
  }
  if (value === null) return [];
  if (typeof value !== 'object') {
    if (reading.instead === 'empty') reading.instead = 'wrong_shape';
    return [];
  }
  const answers = Array.isArray(value)
    ? answersInList(value, reading, depth, encodings)
    : answersInEnvelope(value, reading, depth, encodings);
  if (answers.length) reading.repairs.add('envelope');
  return answers;
}

/** Every answer in a reply. Throws a `Refusal` if none can be trusted. */
export function readAnswers(reply: unknown, reading: Reading): Json[] {
  return findAnswers(takeIn(reply, reading.repairs), false, reading, 0, 0);
}

/** The `hardwall` key for a refusal. Any other error is not the reply's fault, and is thrown on. */
export function refusalReport(error: unknown, reply: unknown, reading: Reading): RefusalReport {
  if (!(error instanceof Refusal)) throw error;
  const text =
    typeof reply === 'string' ? reply : reading.raw || show(reply, max_raw_characters.value);
  const raw = wholeCharacters(firstCharacters(text, max_raw_characters.value));
  return { ok: false, reason: error.reason, violations: error.violations, raw };
}
