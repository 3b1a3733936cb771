/** Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings. */

import { max_raw_characters, max_reply_depth } from '../../../schemas/tables/contract.json';
import {
  error_openings,
  reasoning_keys,
  wrapper_keys,
} from '../../../schemas/tables/envelopes.json';
import type { Json, JsonObject, RefusalReport } from '../contract';
import { count, firstCharacters, SPACES, strip, wholeCharacters } from '../text';
import { holdsSomething, isObject, show } from '../values';
import { envelopeFault, isTextBlock, looksLikeSchema, passedOverAs } from './envelopes';
import { takeIn } from './intake';
import { readValue } from './parser';
import {
  checkProse,
  engineReason,
  refuseForeignProse,
  withoutFences,
  withoutQuoteMarks,
} from './prose';
import { foldQuotes, QUOTES } from './quotes';
import { asRefusal, Refusal, refuse, type Repairs } from './refusal';
import { type Found, type Scan, scanText } from './scanner';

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

/** Whether a text is wanted, and these are only words of it, such as 28001, true or [1]. */
function isPartOfText(found: Found[], { target }: Reading): boolean {
  const isWord = (part: Json) => typeof part === 'number' || typeof part === 'boolean';
  return (
    target.isText &&
    found.every(
      ({ value }) => [value].flat().every(isWord) && target.kindOf(value, true) !== 'answer',
    )
  );
}

/** What a text with no object or list in it may still hold. */
function valuesInProse(prose: string, reading: Reading): Found[] {
  refuseForeignProse(prose);
  const opening = prose.slice(0, 20).toLowerCase();
  if (error_openings.value.some((known) => opening.startsWith(known)))
    throw new Refusal('agent_error');
  const isOneBlock =
    prose.startsWith('```') && [-1, prose.length - 3].includes(prose.indexOf('```', 3));
  const words = isOneBlock ? withoutFences(prose) : prose;
  let found = wholeScalar(words);
  if (words && isPartOfText(found, reading)) {
    if (words[0] === '"' && count(words, '"') === 1) throw new Refusal('truncated');
    found = [{ value: words, repairs: new Set() }];
  }
  if (found.length && isOneBlock) reading.repairs.add('code_fence');
  if (words && reading.instead !== 'reasoning_only') reading.instead = 'prose';
  return found;
}

function scanWithEitherQuotes(text: string, { target, repairs }: Reading, encodings: number): Scan {
  const folded = foldQuotes(text);
  try {
    return scanText(text, folded, target.clues, encodings);
  } catch (error) {
    // n8n's messages quote what they could not parse.
    const reason = engineReason(text.slice(0, 200).split('{')[0]) || asRefusal(error).reason;
    if (reason === 'malformed' && folded.includes('“')) {
      // A text may open with a straight quote and close with a typographic one.
      repairs.add('smart_quotes');
      return scanText(text, folded.replaceAll('“', '"'), target.clues, encodings);
    }
    return refuse(reason);
  }
}

export function valuesInText(written: string, reading: Reading, encodings: number): Found[] {
  const scalar = wholeScalar(written);
  if (scalar.length)
    return isPartOfText(scalar, reading) ? [{ value: strip(written), repairs: new Set() }] : scalar;
  const text = reading.target.isText ? written : withoutQuoteMarks(written);
  if (text.length < written.length) reading.repairs.add('surrounding_text');
  const { found, prose, aside } = scanWithEitherQuotes(text, reading, encodings);
  if (aside) {
    reading.repairs.add(aside);
    if (aside === 'tool_transcript' && !found.length) throw new Refusal('tool_call');
    reading.instead = aside === 'reasoning' ? 'reasoning_only' : 'tool_call';
  }
  if (!found.length) return valuesInProse(strip(prose.join('')), reading);
  if (!aside && isPartOfText(found, reading) && withoutFences(prose.join('')))
    return valuesInProse(strip(text), reading);
  if (prose.some(Boolean)) checkProse(prose, reading.target.clues, reading.repairs);
  return found;
}

/** What a model quotes on its way to the answer does not compete with it. */
function withoutQuotations(found: Found[], { target, repairs }: Reading): Found[] {
  const kinds = found.map(({ value }) => target.kindOf(value, true));
  const first = kinds.indexOf('answer');
  const kept = found.filter(
    ({ value }, index) =>
      index >= first ||
      !(kinds[index] === 'doubtful' || (isObject(value) && envelopeFault(value).reason)),
  );
  if (kept.length < found.length) repairs.add('surrounding_text');
  return kept;
}

function answersInText(text: string, reading: Reading, depth: number, encodings: number): Json[] {
  reading.raw ||= text;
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
  let answered = false;
  let unanswered = false;
  const answers = members.flatMap((member) => {
    if (isObject(member) && isTextBlock(member) && !('status' in member)) {
      const { reason } = envelopeFault(member);
      if (reason) throw new Refusal(reason);
      pieces.push(member.text);
      return [];
    }
    const inner = findAnswers(member, false, reading, depth + 1, encodings);
    const keys = isObject(member) ? member : {};
    const isLastWord = answered && keys.role === 'assistant';
    unanswered ||= !inner.length && (isLastWord || !('type' in keys || 'role' in keys));
    answered ||= inner.length > 0;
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
  // Beside an agent's output, the other fields are the user's own and may hold anything.
  const keys =
    'output' in envelope
      ? ['output']
      : Object.keys(envelope).filter((key) => wrapper_keys.value.includes(key));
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

/** The `hardwall` key for a caught refusal. */
export function refusalReport(error: unknown, reply: unknown, reading: Reading): RefusalReport {
  const { reason, violations } = asRefusal(error);
  const text =
    typeof reply === 'string' ? reply : reading.raw || show(reply, max_raw_characters.value);
  const raw = wholeCharacters(firstCharacters(text, max_raw_characters.value));
  return { ok: false, reason, violations, raw };
}
