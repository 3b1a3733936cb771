/** Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings. */

import {
  max_encodings,
  max_raw_characters,
  max_reply_depth,
} from '../../../schemas/tables/contract.json';
import {
  ending_keys,
  error_openings,
  reasoning_keys,
  wrapper_keys,
} from '../../../schemas/tables/envelopes.json';
import type { Json, JsonObject, RefusalReport, Report } from '../contract';
import { count, firstCharacters, SPACES, strip, wholeCharacters } from '../text';
import { holdsSomething, isObject, show } from '../values';
import { isShown } from './cues';
import {
  envelopeFault,
  isJsonCall,
  isTextBlock,
  looksLikeSchema,
  outputKey,
  passedOverAs,
} from './envelopes';
import { takeIn } from './intake';
import { readValue } from './parser';
import { isMarkup, refuseForeignProse, refuseFragment, withoutFence } from './prose';
import { foldQuotes, QUOTES } from './quotes';
import { asRefusal, Refusal, refuse, type Repairs } from './refusal';
import { type Found, joined, type Scan, scanText } from './scanner';
import { doubtAbout, isArticle, type Sides } from './standing';

/**
 * A rival has the answer's fields but cannot be one: outside an article, it contradicts an answer.
 * A doubtful value looks a little like an answer, as a quoted tool result or a template does.
 */
export type Kind = 'answer' | 'rival' | 'doubtful' | 'envelope';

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
  /** How each answer stands in its prose. */
  sides: Sides[];
  /** The prose around the answer. */
  kept: string[];
};

export function newReading(target: Target): Reading {
  return { target, repairs: new Set(), raw: '', instead: 'empty', sides: [], kept: [] };
}

/** The text as one quoted text, number or literal, if that is all it is. */
function wholeScalar(written: string): Found[] {
  const text = strip(written, `${SPACES}\ufeff`);
  if (!text || !`${QUOTES}-0123456789tfnTFN`.includes(text[0])) return [];
  const parsed = readValue(`${text} `, `${foldQuotes(text)} `, 0);
  return parsed instanceof Refusal || parsed.end !== text.length
    ? []
    : [{ ...parsed, written: text }];
}

/** Whether a text is wanted, and these are only words of it, such as 28001, true or [1]. */
function isPartOfText(found: Found[], { target }: Reading): boolean {
  const isWord = (value: Json) =>
    typeof value === 'number' || typeof value === 'boolean' || Array.isArray(value);
  return (
    target.isText &&
    found.every(({ value }) => {
      const kind = target.kindOf(value, true);
      return kind === 'doubtful' || (isWord(value) && kind !== 'answer');
    })
  );
}

function asText(value: string): Found[] {
  return [{ value, repairs: new Set(), written: value }];
}

/** What a text with no object or list in it may still hold. */
function valuesInProse(prose: string, reading: Reading): Found[] {
  refuseForeignProse(prose);
  const opening = prose.slice(0, 20).toLowerCase();
  if (error_openings.value.some((known) => opening.startsWith(known)))
    throw new Refusal('agent_error');
  const isOneBlock =
    prose.startsWith('```') && [-1, prose.length - 3].includes(prose.indexOf('```', 3));
  const words = isOneBlock ? strip(strip(prose, '`').replace(/^json/, '')) : prose;
  let found = wholeScalar(words);
  if (words && isPartOfText(found, reading)) {
    if (words[0] === '"' && count(words, '"') === 1) throw new Refusal('truncated');
    found = asText(words);
  }
  if (found.length && isOneBlock) reading.repairs.add('code_fence');
  if (words && reading.instead !== 'reasoning_only') reading.instead = 'prose';
  return found;
}

function scanWithEitherQuotes(text: string, { target, repairs }: Reading, encodings: number): Scan {
  const folded = foldQuotes(text);
  try {
    return scanText(text, folded, target.clues, repairs, encodings);
  } catch (error) {
    const { reason } = asRefusal(error);
    // n8n's messages and written calls quote what cannot be parsed.
    refuseForeignProse(text.slice(0, 200).split('{')[0]);
    if (reason !== 'malformed' || !folded.includes('“')) return refuse(reason);
    // A text may open with a straight quote and close with a typographic one.
    repairs.add('smart_quotes');
    return scanText(text, folded.replaceAll('“', '"'), target.clues, repairs, encodings);
  }
}

/** The values in a text, and the prose around them. */
export function splitText(text: string, reading: Reading, encodings: number): Scan {
  const scalar = encodings <= max_encodings.value ? wholeScalar(text) : [];
  if (scalar.length)
    return { found: isPartOfText(scalar, reading) ? asText(strip(text)) : scalar, prose: ['', ''] };
  const { found, prose } = scanWithEitherQuotes(text, reading, encodings);
  if (reading.repairs.has('reasoning')) reading.instead = 'reasoning_only';
  if (!found.length || (isPartOfText(found, reading) && !prose.every(isMarkup)))
    return { found: valuesInProse(strip(joined(found, prose)), reading), prose: ['', ''] };
  return { found, prose };
}

/** Which of several values to read: what a model only shows is no rival to its answer. */
function candidates({ found, prose }: Scan, inArticle: boolean, target: Target): number[] {
  const kinds = found.map(({ value }) => target.kindOf(value, true));
  const places = [...found.keys()];
  const answers = places.filter((place) => kinds[place] === 'answer');
  if (answers.length && inArticle) {
    const standing = answers.filter((place) => {
      const [before, after] = withoutFence(prose[place], prose[place + 1]);
      return !doubtAbout({ written: found[place].written, before, after, inArticle }, true);
    });
    const kept = standing.length ? standing : answers;
    const endsInRival = kinds.at(-1) === 'rival' && isMarkup(prose[found.length]) && kept[0] > 0;
    return endsInRival ? [...kept, found.length - 1] : kept;
  }
  return places.filter((place) => {
    const { value } = found[place];
    const fault = isObject(value) ? envelopeFault(value).reason : '';
    const isEarly = place < answers[0] && kinds[place] !== 'rival';
    // No tool ran if the model wrote the call itself, and no word explains this error away.
    if (isEarly && isJsonCall(value) && isMarkup(prose[place + 1].split('\n', 1)[0]))
      throw new Refusal('tool_call');
    if (isEarly && fault && isMarkup(prose[place + 1])) throw new Refusal(fault);
    const isDoubtful = kinds[place] === 'doubtful';
    const isShort = Array.isArray(value) && value.length < 2;
    const hasOther = answers.some((other) => other !== place);
    const isCitation = isShort && hasOther && (isDoubtful || isShown(prose[place]));
    return !isCitation && !(isEarly && (fault || isDoubtful));
  });
}

/** Keeps the prose around the answers at these places, and notes how each stands in it. */
function weighProse(
  { found, prose }: Scan,
  places: number[],
  inArticle: boolean,
  reading: Reading,
) {
  const texts = [...places, found.length].map((end, index) => {
    const start = index ? places[index - 1] + 1 : 0;
    return joined(found.slice(start, end), prose.slice(start, end + 1));
  });
  for (const [index, place] of places.entries()) {
    refuseFragment(prose[place], prose[place + 1], reading.target.clues);
    const [before, after] = withoutFence(texts[index], texts[index + 1]);
    if (before !== texts[index]) reading.repairs.add('code_fence');
    [texts[index], texts[index + 1]] = [before, after];
    if (strip(before + after, `${SPACES}}]`))
      reading.sides.push({ written: found[place].written, before, after, inArticle });
  }
  const rest = strip(texts.join(''), `${SPACES}"\ufeff`);
  if (rest) reading.repairs.add(strip(rest, `${SPACES}}]`) ? 'surrounding_text' : 'stray_closer');
  for (const text of texts) if (!isMarkup(text)) reading.kept.push(strip(text, SPACES));
}

function answersInText(text: string, reading: Reading, depth: number, encodings: number): Json[] {
  reading.raw ||= text;
  const scan = splitText(text, reading, encodings);
  const { found } = scan;
  const words = strip(scan.prose.join('\n'));
  const inArticle =
    words !== '' &&
    isArticle(words, found.map(({ written }) => firstCharacters(written, 300)).join(''));
  // An article may show a call or an error as code.
  const plain = inArticle ? words.replace(/```[^]*?(```|$)/g, '').replace(/`[^`]*`?/g, '') : words;
  if (words) refuseForeignProse(plain);
  const places: number[] = [];
  const read = found.length > 1 ? candidates(scan, inArticle, reading.target) : [...found.keys()];
  const answers = read.flatMap((place) => {
    const { value, repairs } = found[place];
    const inner = findAnswers(value, true, reading, depth + 1, encodings + 1);
    if (repairs.has('last_brace') && !(inner.length && inner.every(reading.target.isComplete)))
      throw new Refusal('truncated');
    if (!inner.length) {
      const hasOneKey = isObject(value) && Object.keys(value).length === 1;
      if (hasOneKey && reading.instead === 'prose') reading.instead = 'wrong_shape';
      return [];
    }
    for (const name of repairs) reading.repairs.add(name);
    places.push(place);
    return inner;
  });
  if (places.length && (words || found.length > 1)) weighProse(scan, places, inArticle, reading);
  return answers;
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
    if (typeof member === 'string' && reading.instead === 'prose') reading.instead = 'wrong_shape';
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
  const names = Object.keys(envelope);
  // Keys such as `content` and `reasoning` mean nothing in JSON of the model's own.
  const isMessage =
    envelope.role === 'assistant' ||
    envelope.role === 'model' ||
    ['output', ...ending_keys.value].some((key) => key in envelope);
  const hasReasoning =
    (isMessage || names.length === 1) &&
    reasoning_keys.value.some((key) => holdsSomething(envelope[key]));
  if (passedOver === 'reasoning' || hasReasoning) reading.instead = 'reasoning_only';
  if (passedOver) return [];
  const { reason, message } = envelopeFault(envelope);
  if (reason) {
    reading.raw ||= message;
    throw new Refusal(reason);
  }
  // Beside an agent's output, the other fields are the user's own and may hold anything.
  const isWrapper = (key: string) =>
    wrapper_keys.value.includes(key) ||
    (names.length === 1 && namesAnswer(key, envelope[key], reading.target));
  const output = outputKey(envelope);
  const keys = output in envelope ? [output] : names.filter(isWrapper);
  const answers = keys.flatMap((key) =>
    findAnswers(envelope[key], false, reading, depth + 1, encodings),
  );
  const isFlat = !keys.some((key) => isObject(envelope[key]) || Array.isArray(envelope[key]));
  const isChainItem = names.length === 1 && ['text', 'response'].includes(names[0]);
  const isOwn = isFlat && !isMessage && !isChainItem;
  if (names.length && (!keys.length || isOwn) && reading.instead !== 'reasoning_only')
    reading.instead = looksLikeSchema(envelope) ? 'schema_echo' : 'wrong_shape';
  return answers;
}

/** Whether a key of the model's own choosing holds a whole answer, and not an example of one. */
function namesAnswer(key: string, value: Json, target: Target): boolean {
  const isWhole = isObject(value) && key !== 'data' && target.isComplete(value);
  return isWhole && !isShown(key);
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

/** The report, with the prose that stood around the answer added to any that it has. */
export function withText(report: Report, { kept }: Reading): Report {
  const texts = new Set([report.text, ...kept].filter(Boolean));
  return texts.size ? { ...report, text: [...texts].join('\n\n') } : report;
}

/** The `hardwall` key for a caught refusal. */
export function refusalReport(error: unknown, reply: unknown, reading: Reading): RefusalReport {
  const { reason, violations } = asRefusal(error);
  const text =
    typeof reply === 'string' ? reply : reading.raw || show(reply, max_raw_characters.value);
  const raw = wholeCharacters(firstCharacters(text, max_raw_characters.value));
  return { ok: false, reason, violations, raw };
}
