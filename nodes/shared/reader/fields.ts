/** Recognises the contract and brings its fields into their one spelling. */

import { contract_fields, statuses } from '../../../schemas/tables/contract.json';
import {
  contradicting_keys,
  cues,
  placeholder_phrases,
  placeholder_words,
} from '../../../schemas/tables/standing.json';
import type { ContractFields, Json, JsonObject, Status } from '../contract';
import { BLANKS, firstCharacters, strip } from '../text';
import { holdsSomething, isObject, sameJson, setMember, show } from '../values';
import { looksLikeSchema } from './envelopes';
import { takeIn } from './intake';
import { readValue } from './parser';
import { foldQuotes } from './quotes';
import type { Kind } from './reader';
import { Refusal, type Repairs } from './refusal';
import { holdsPlaceholder, holdsSlot } from './standing';

const STATUS_BY_LETTERS = new Map(
  statuses.value.map((status) => [status.replaceAll('_', ''), status as Status]),
);

function fieldName(key: string): string {
  return strip(key).toLowerCase();
}

function lettersOf(name: string): string {
  return fieldName(name).replace(/[_ \\-]/g, '');
}

/** The status that differs from this only in case and separators. */
function knownStatus(written: Json | undefined): Status | undefined {
  return typeof written === 'string' ? STATUS_BY_LETTERS.get(lettersOf(written)) : undefined;
}

/** Whether the fields still hold what a prompt shows in their place. */
function isTemplate(status: Json | undefined, summary: Json | undefined): boolean {
  if (isObject(status)) return 'enum' in status || 'type' in status;
  if (typeof status === 'string' && !statuses.value.includes(status)) {
    return (
      placeholder_words.value.includes(status) ||
      statuses.value.filter((name) => status.includes(name)).length > 1
    );
  }
  if (typeof summary !== 'string') return false;
  const words = strip(summary).toLowerCase();
  if (/^[<[]/.test(words)) return /^(<[^>]{3,}>|\[[^\]]{3,}\])\.*$/u.test(words);
  const parts = strip(words, '{}.').split(' ', 10);
  const isTemplateWord = (word: string) => !word || placeholder_words.value.includes(word);
  return words !== '' && parts.length < 10 && parts.every(isTemplateWord);
}

function isUnfilled(summary: string, data: JsonObject): boolean {
  // A longer summary is the work itself, which may well be a template.
  const words = firstCharacters(summary, 199) === summary ? summary.toLowerCase() : '';
  const isDescription = placeholder_phrases.value.some((part) => words.includes(part));
  return isDescription || holdsSlot(words) || holdsPlaceholder(data);
}

/** Whether a key beside the contract's own says that the work was not done. */
function deniesSuccess(key: string, value: Json, summary: string): boolean {
  const name = lettersOf(key);
  const { when_failed, when_false, when_set } = contradicting_keys.value;
  if (when_failed.includes(name) && typeof value === 'string') {
    const isOtherStatus = (knownStatus(value) ?? 'resolved') !== 'resolved';
    return cues.value.failure.includes(value.toLowerCase()) || isOtherStatus;
  }
  if (value === false || value === 'false') {
    // "refund_issued": false denies "The refund is issued", and not "It is not issued".
    const isClaimed = summary.replaceAll('was ', 'is ').includes(`is ${key.split('_').at(-1)}`);
    return isClaimed || when_false.includes(name.replace(/^is/, ''));
  }
  const isUnset = ['none', 'None', 'no', 'null'].some((word) => word === value);
  const isSet = holdsSomething(value) && name !== 'error' && !isUnset;
  return isSet && when_set.some((part) => name.includes(part));
}

export function contractKind(value: Json): Kind {
  if (!isObject(value)) return 'envelope';
  let fields = value;
  if (!('status' in value && 'summary' in value)) {
    fields = Object.fromEntries(
      Object.entries(value).map(([key, member]) => [fieldName(key), member]),
    );
  }
  const { status, summary } = fields;
  if (knownStatus(status) || (status !== undefined && typeof summary === 'string')) {
    // Only a template that claims success, or nothing, may be passed over for a later answer.
    if ((knownStatus(status) ?? 'resolved') === 'resolved' && isTemplate(status, summary))
      return 'doubtful';
    return knownStatus(status) && summary !== undefined ? 'answer' : 'rival';
  }
  // OpenAI's envelopes have a status and a summary of their own.
  if ('output' in value || 'type' in value) return 'envelope';
  if (status === undefined && summary === undefined) {
    // Either field alone may be the rest of a contract that was split in two.
    return 'missing' in fields || sameJson(Object.keys(fields), ['data']) ? 'doubtful' : 'envelope';
  }
  return summary !== undefined && ('data' in fields || 'missing' in fields) ? 'rival' : 'doubtful';
}

export function hasEveryField(answer: Json): boolean {
  const names = Object.keys(answer as JsonObject).map(fieldName);
  return contract_fields.value.every((name) => names.includes(name));
}

function badField(
  reason: string,
  fields: JsonObject,
  path: string,
  keyword: string,
  wanted: string,
): Refusal {
  const isGiven = path in fields;
  const message = `${path} must be ${wanted}, but it is ${isGiven ? show(fields[path]) : 'absent'}.`;
  return new Refusal(reason, 0, [{ path, keyword: isGiven ? keyword : 'required', message }]);
}

function setOnce(target: JsonObject, key: string, value: Json, path: string): void {
  if (!Object.hasOwn(target, key)) setMember(target, key, value);
  else if (!sameJson(target[key], value)) {
    const message = `${path} must have one value, but it is both ${show(target[key])} and ${show(value)}.`;
    throw new Refusal('conflicting', 0, [{ path, keyword: 'const', message }]);
  }
}

/** The contract's own fields under their proper names, and all the others. */
function splitFields(answer: JsonObject, repairs: Repairs): [JsonObject, Array<[string, Json]>] {
  const fields: JsonObject = {};
  const others: Array<[string, Json]> = [];
  for (const [key, value] of Object.entries(answer)) {
    const name = fieldName(key);
    if (contract_fields.value.includes(name)) {
      setOnce(fields, name, value, name);
      if (name !== key) repairs.add('key_case');
    } else if (key !== 'hardwall') {
      others.push([key, value]);
    }
  }
  return [fields, others];
}

function decodedField(written: string, name: string, repairs: Repairs): Json {
  repairs.add('field_as_text');
  const text = strip(written);
  if (!text) return null;
  if (!'{['.includes(text[0]) && text !== 'null') return name === 'missing' ? [written] : written;
  const parsed = readValue(`${text} `, `${foldQuotes(text)} `, 0);
  if (parsed instanceof Refusal) throw parsed;
  if (parsed.end < text.length) throw new Refusal('malformed');
  if (parsed.repairs.has('last_brace')) throw new Refusal('truncated');
  for (const repair of parsed.repairs) repairs.add(repair);
  return parsed.value;
}

/** `data` or `missing`, decoded if it came as text, or null if it holds nothing. */
function containerField(fields: JsonObject, name: string, repairs: Repairs): Json {
  const written = fields[name] ?? null;
  const value = typeof written === 'string' ? decodedField(written, name, repairs) : written;
  if (value !== null && !sameJson(value, name === 'data' ? [] : {})) return value;
  repairs.add('absent_field');
  return null;
}

/** The four fields of an answer. Throws a `Refusal` that names the field at fault. */
export function shapeContract(answer: JsonObject, repairs: Repairs): ContractFields {
  const [fields, others] = splitFields(answer, repairs);
  const status = knownStatus(fields.status);
  const { summary } = fields;
  if (isTemplate(status ?? fields.status, summary) || (!status && looksLikeSchema(answer)))
    throw new Refusal('schema_echo');
  if (!status) {
    const reason = typeof fields.status === 'string' ? 'unknown_status' : 'wrong_shape';
    throw badField(reason, fields, 'status', 'enum', `one of ${statuses.value.join(', ')}`);
  }
  if (status !== fields.status) repairs.add('status_spelling');
  if (typeof summary !== 'string' || !strip(summary, `${BLANKS}\u200b`)) {
    const keyword = typeof summary === 'string' ? 'minLength' : 'type';
    throw badField('no_summary', fields, 'summary', keyword, 'a text that says what happened');
  }

  const data = containerField(fields, 'data', repairs) ?? {};
  if (!isObject(data)) throw badField('wrong_shape', fields, 'data', 'type', 'an object');
  const missing = containerField(fields, 'missing', repairs) ?? [];
  if (!Array.isArray(missing) || !missing.every((name) => typeof name === 'string')) {
    throw badField('wrong_shape', fields, 'missing', 'type', 'a list of names');
  }
  if (holdsSomething(missing) && status === 'resolved') {
    throw badField(
      'resolved_with_missing',
      fields,
      'missing',
      'maxItems',
      'empty when the status is resolved',
    );
  }
  if (status === 'resolved' && isUnfilled(summary, data)) throw new Refusal('schema_echo');

  const contract = { status, summary, data: others.length ? { ...data } : data, missing };
  for (const [key, value] of others) {
    if (status === 'resolved' && deniesSuccess(key, value, summary))
      throw badField('contradicted', { [key]: value }, key, 'not', 'absent or agree with resolved');
    repairs.add('extra_keys');
    setOnce(contract.data, key, value, `data.${key.slice(0, 60)}`);
  }
  // Both repairs put values one level deeper, which may be past the limit.
  if (others.length || repairs.has('field_as_text')) takeIn(contract, repairs);
  return contract;
}
