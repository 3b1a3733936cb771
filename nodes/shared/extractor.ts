/** Finds a value of any schema in a reply. */

import { ending_keys, wrapper_keys } from '../../schemas/tables/envelopes.json';
import { disowning_stems, item_keys, unread_cues } from '../../schemas/tables/extraction.json';
import { article_length } from '../../schemas/tables/standing.json';
import type { Json, JsonObject, Report, Violation } from './contract';
import { converted } from './conversions';
import { classesOf, sentences } from './reader/cues';
import { isJsonCall, isTextBlock, looksLikeSchema, outputKey } from './reader/envelopes';
import {
  type Kind,
  newReading,
  readAnswers,
  type Reading,
  refusalReport,
  splitText,
  type Target,
  withText,
} from './reader/reader';
import { asRefusal, Refusal } from './reader/refusal';
import { doubtAbout, holdsPlaceholder } from './reader/standing';
import { lastCharacters, strip, wordsOf } from './text';
import { compileWhole, violationLister, type Warn } from './validator';
import { holdsSomething, isObject, sameJson } from './values';

export type Extraction = { output: Json; hardwall: Report };
type Check = (value: Json) => Violation[];

function listed(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** The schema, or these parts of it, and the parts within that describe the same value. */
function rootSchemas(schema: unknown, starts = [schema]): JsonObject[] {
  const roots = new Set(starts.filter(isObject));
  for (const root of roots) {
    const parts: unknown[] = [root.allOf, root.anyOf, root.oneOf].flatMap(listed);
    parts.push(root.then, root.else);
    if (typeof root.$ref === 'string' && root.$ref.startsWith('#/')) {
      const steps = root.$ref.split('/').slice(1);
      parts.push(steps.reduce((part, key) => (isObject(part) ? part[key] : null), schema));
    }
    for (const part of parts) if (isObject(part)) roots.add(part);
  }
  return [...roots];
}

function fieldNames(roots: JsonObject[]): Set<string> {
  return new Set(
    roots.flatMap((root) => [
      ...Object.keys(root.properties ?? {}),
      ...(listed(root.required) as string[]),
    ]),
  );
}

/** In a map, any key is one of the schema's fields. */
function describesMap(root: JsonObject): boolean {
  return 'patternProperties' in root || isObject(root.additionalProperties);
}

/** Whether a list within these values has an object with none of its members' fields. */
function listsUnrelated(values: Json[], roots: JsonObject[], schema: unknown): boolean {
  const within = (part: (root: JsonObject) => unknown) => rootSchemas(schema, roots.map(part));
  const members = values.flatMap(listed);
  const parts = members.length ? within((root) => root.items) : [];
  if (parts.length) {
    const names = fieldNames(parts.some(describesMap) ? [] : parts);
    const isUnrelated = (it: Json) => isObject(it) && holdsSomething(it) && !sharesKey(it, names);
    if (names.size && members.some(isUnrelated)) return true;
    if (listsUnrelated(members, parts, schema)) return true;
  }
  return [...fieldNames(roots)].some((name) => {
    const inner = values
      .map((value) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : null))
      .filter((value) => value !== null && typeof value === 'object');
    const described = ({ properties }: JsonObject) => isObject(properties) && properties[name];
    return inner.length > 0 && listsUnrelated(inner, within(described), schema);
  });
}

function describesText(root: JsonObject): boolean {
  return root.type === 'string' || listed(root.enum).some((choice) => typeof choice === 'string');
}

function sharesKey(value: JsonObject, names: Set<string>): boolean {
  return Object.keys(value).some((key) => names.has(key));
}

function isProviderMessage(value: JsonObject): boolean {
  const { role } = isObject(value.message) ? value.message : value;
  return role === 'assistant' || role === 'model' || ending_keys.value.some((key) => key in value);
}

function isCompletion({ choices, candidates }: JsonObject): boolean {
  const [first] = listed(holdsSomething(choices) ? choices : candidates);
  return isObject(first) && isProviderMessage(first);
}

/** Whether n8n or a provider made this object, even if a loose schema would allow it. */
function isSureEnvelope(value: Json, names: Set<string>): boolean {
  if (!isObject(value)) return false;
  const foreign = Object.fromEntries(Object.entries(value).filter(([key]) => !names.has(key)));
  if ('output' in foreign || holdsSomething(foreign.error) || isProviderMessage(foreign))
    return true;
  if (Object.keys(value).length === 1 && ('text' in foreign || 'response' in foreign)) return true;
  return isCompletion(foreign) || ('type' in foreign && isTextBlock(value));
}

/** Whether JSON that a text spells out is an envelope, though the schema names no field. */
function isQuotedEnvelope(value: JsonObject): boolean {
  const only = Object.keys(value).length === 1 ? (value.output ?? value.error) : null;
  return typeof only === 'string' || isObject(only) || isCompletion(value);
}

/** Whether the one field that the schema knows is n8n's own, with more than words in it. */
function holdsRawReply(value: JsonObject, names: Set<string>, target: Target): boolean {
  const [key, ...others] = Object.keys(value).filter((each) => names.has(each));
  const text = !others.length && ['output', 'text', 'response'].includes(key) ? value[key] : null;
  if (typeof text !== 'string') return false;
  const trial = newReading(target);
  try {
    const hasObject = splitText(text, trial, 0).found.some((found) => isObject(found.value));
    return hasObject || trial.repairs.has('reasoning') || !strip(text);
  } catch (error) {
    asRefusal(error); // Throws any other error on.
    return true;
  }
}

/** Whether only the name of a tool makes this look like the answer. */
function isToolCall(value: JsonObject, names: Set<string>): boolean {
  if (!names.has('name') || !('name' in value)) return false;
  const [key, ...others] = Object.keys(value).filter(
    (each) => !['name', 'type', 'id'].includes(each),
  );
  const isCall = !others.length && ['arguments', 'parameters', 'args', 'input'].includes(key);
  return isCall && !names.has(key) && (isObject(value[key]) || typeof value[key] === 'string');
}

/** The prose just before the answer. */
function openingOf({ sides }: Reading): string {
  return lastCharacters(strip(sides[0]?.before ?? ''), article_length.value);
}

function says(prose: string, kind: keyof typeof unread_cues.value): boolean {
  const words = ` ${wordsOf(sentences(prose).join(' ')).join(' ')} `;
  return unread_cues.value[kind].some((cue) => words.includes(` ${cue} `.replace("n't", ' not')));
}

/** Whether every field is filled in, by a model that says its source was unread or bare. */
function isInvented(answer: Json, reading: Reading): boolean {
  if (reading.sides[0]?.inArticle !== false || typeof answer !== 'object' || !answer) return false;
  if (!holdsSomething(answer) || !Object.values(answer).every(holdsSomething)) return false;
  const words = reading.kept.join('\n');
  // After the value, "there is no" speaks of one field.
  const isBare = says(words, 'unread') || says(openingOf(reading), 'absent');
  return isBare && !says(words, 'partly');
}

/** The reason code if a valid value is still no answer, such as a citation or a template. */
function doubtOn(answer: Json, names: Set<string>, isMap: boolean, reading: Reading): string {
  const inProse = reading.repairs.has('surrounding_text') && !reading.repairs.has('code_fence');
  if (Array.isArray(answer) && inProse && answer.length < 2) {
    const label = openingOf(reading);
    const isDenied = answer.length && classesOf(sentences(label).at(-1) ?? '').includes('negation');
    const isLabelled = label.endsWith(':') && !isDenied;
    if (!isLabelled && answer.every((member) => typeof member === 'number')) return 'prose';
  }
  const hasFields = isObject(answer) && names.size > 0;
  if (hasFields && !sharesKey(answer, names) && (inProse || (holdsSomething(answer) && !isMap))) {
    return inProse ? 'prose' : 'wrong_shape';
  }
  const isShown = reading.sides.some((sides) => doubtAbout(sides, false) === 'not_the_answer');
  if (isShown || isInvented(answer, reading)) return 'not_the_answer';
  return hasFields && holdsPlaceholder(answer) ? 'schema_echo' : '';
}

/** Whether n8n's field for a reply is no part of the schema, or all that the two share. */
function isItemAroundReply(value: JsonObject, names: Set<string>): boolean {
  const fields = item_keys.value.filter((key) => key in value);
  const shared = Object.keys(value).filter((key) => names.has(key));
  const isForeign = fields.some((key) => !names.has(key));
  return fields.length > 0 && (isForeign || shared.every((key) => fields.includes(key)));
}

/** The answer that a model put under one key of its own, as in {"tags": [...]}, if any. */
function wrappedAnswer(value: Json, names: Set<string>, check: Check): Json | undefined {
  if (!isObject(value)) return undefined;
  // Small models repeat the schema, with the values filled in under `properties`.
  const isFilledIn = looksLikeSchema(value) && !sharesKey(value, names);
  const [key, ...others] = isFilledIn ? ['properties'] : Object.keys(value);
  if (key === undefined || others.length) return undefined;
  const inner = value[key];
  if (names.has(key) || wrapper_keys.value.includes(key)) return undefined;
  const disowns = (word: string) => disowning_stems.value.some((stem) => word.startsWith(stem));
  if (key.toLowerCase().split(/[_ -]/).some(disowns)) return undefined;
  const isMeant = isObject(inner)
    ? holdsSomething(inner) &&
      Object.keys(inner).every((name) => names.has(name)) &&
      !(key === 'properties' && Object.values(inner).every(isObject))
    : Array.isArray(inner) && check(value).length > 0;
  return isMeant && !check(inner).length ? inner : undefined;
}

/** Whether a value is meant as the answer, be it valid or not. `names` are the schema's keys. */
function schemaKind(
  value: Json,
  verbatim: boolean,
  isItem: boolean,
  names: Set<string>,
  check: Check,
): Kind {
  if (isObject(value)) {
    if (!verbatim && isSureEnvelope(value, names)) return 'envelope';
    if (names.size && !names.has('properties') && looksLikeSchema(value)) return 'envelope';
    const related = !names.size || sharesKey(value, names);
    if (!['error', ...wrapper_keys.value].some((key) => key in value)) {
      return related ? 'answer' : 'doubtful';
    }
    if (!related) return 'envelope';
    const faults = check(value);
    // An invalid answer is never searched for a valid one inside it.
    const isWrapper =
      faults.length &&
      (holdsSomething(value.error) ||
        isProviderMessage(value) ||
        isCompletion(value) ||
        (isItem && isItemAroundReply(value, names)) ||
        (!names.size && (isItem || Object.keys(value).length === 1 || !faults[0].path)));
    return isWrapper ? 'envelope' : 'answer';
  }
  if (!verbatim && (value === null || typeof value === 'string')) return 'envelope';
  const faults = check(value);
  if (!Array.isArray(value)) return faults.length ? 'envelope' : 'answer';
  if ((faults.length || !verbatim) && value.some((member) => isSureEnvelope(member, names)))
    return 'envelope';
  if (faults.some(({ path, keyword }) => !path && ['type', 'anyOf', 'oneOf'].includes(keyword)))
    return 'envelope';
  // A citation such as [1] is a list too.
  return faults.length && value.length === 1 ? 'doubtful' : 'answer';
}

/** Compiles the schema once. The function it returns never throws on a bad reply. */
export function extractor(
  schema: unknown,
  { formats = false, warn }: { formats?: boolean; warn?: Warn } = {},
): (reply: unknown) => Extraction {
  const whole = compileWhole(schema, formats, warn);
  const checkAsGiven = violationLister(whole);
  const roots = rootSchemas(schema);
  const names = fieldNames(roots);
  const isText = roots.some(describesText);
  const isLoose = !names.size && roots.some((root) => 'type' in root);
  const clues = names.size ? [...names].map((name) => name.toLowerCase()) : [''];
  const isMap = roots.some(describesMap);

  /** The value after any conversions, their names, and the violations that are left. */
  const fitted = (given: Json) => {
    if (!checkAsGiven(given).length) return { value: given, repairs: [], violations: [] };
    const { value, repairs } = converted(given, whole);
    return { value, repairs, violations: checkAsGiven(value) };
  };
  const check: Check = (value) => fitted(value).violations;
  const unwrapped = (value: Json) => (isMap ? undefined : wrappedAnswer(value, names, check));

  return (reply) => {
    // An invalid value that was searched in vain, which explains more than "wrong shape" does.
    let nearMiss: Json | undefined;
    // An object under `output` is the work of an output parser, and no item of n8n's.
    let parsed: Json | undefined;
    const kindOf = (value: Json, verbatim: boolean): Kind => {
      if (isText && verbatim && typeof value === 'string') return 'answer';
      const isItem = !verbatim && value !== parsed;
      if (isObject(value)) {
        if (isToolCall(value, names)) throw new Refusal('tool_call');
        if (unwrapped(value)) return 'answer';
        parsed = value[outputKey(value)];
        if (isLoose && isQuotedEnvelope(value)) return 'envelope';
        if (isItem && holdsRawReply(value, names, target)) return 'envelope';
      }
      const kind = schemaKind(value, verbatim, isItem, names, check);
      // Where a text is wanted, an object in a sentence is only some of its words.
      const isWords = isText && kind === 'answer' && isObject(value) && !isJsonCall(value);
      if (isWords && check(value).length) return 'doubtful';
      if (kind === 'envelope' && (isObject(value) ? sharesKey(value, names) : verbatim))
        nearMiss = value;
      return kind;
    };
    const target: Target = { kindOf, isComplete: () => false, clues, isText };
    const reading = newReading(target);
    try {
      const answers = readAnswers(reply, reading);
      if (!answers.length) {
        const violations =
          nearMiss === undefined || reading.instead === 'schema_echo' ? [] : check(nearMiss);
        throw new Refusal(violations.length ? 'invalid_data' : reading.instead, 0, violations);
      }
      if (!answers.every((answer) => sameJson(answer, answers[0])))
        throw new Refusal('conflicting');
      const inside = unwrapped(answers[0]);
      const { value: output, repairs, violations } = fitted(inside ?? answers[0]);
      if (violations.length) throw new Refusal('invalid_data', 0, violations);
      const doubt = doubtOn(output, names, isMap, reading);
      if (doubt) throw new Refusal(doubt);
      if (listsUnrelated([output], roots, schema)) throw new Refusal('wrong_shape');
      for (const repair of repairs) reading.repairs.add(repair);
      if (inside) reading.repairs.add('envelope');
      if (answers.length > 1) reading.repairs.add('repeated_answer');
      return {
        output,
        hardwall: withText({ ok: true, repairs: [...reading.repairs].sort() }, reading),
      };
    } catch (error) {
      return { output: null, hardwall: refusalReport(error, reply, reading) };
    }
  };
}
