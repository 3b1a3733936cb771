/** The keywords that judge a value by itself, with no schema inside them. */

import { ucs2length, validate } from '@cfworker/json-schema';

import { isObject, show } from '../values';
import {
  collect,
  counted,
  faultAt,
  firstFew,
  itIs,
  kindOf,
  MAX_LEVELS,
  NO_FAULTS,
  under,
  type Check,
} from './faults';
import { refuseSetting, type Builder, type Fields, type Part } from './parts';

const TYPE_WORDS = new Map([
  ['string', 'text'],
  ['number', 'a number'],
  ['integer', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
  ['object', 'an object'],
  ['null', 'null'],
]);
const BOUND_WORDS: Record<string, string> = {
  minimum: 'at least',
  maximum: 'at most',
  exclusiveMinimum: 'more than',
  exclusiveMaximum: 'less than',
};
const NO_REFERENCES = {};

/** The library's verdict on one keyword, in our words. */
function judged(part: Part, keyword: string, wants: string[], found = itIs): Check {
  const schema = { [keyword]: part.schema[keyword] };
  // The library throws on what JSON cannot hold, and takes Infinity for a whole number.
  return (value) =>
    kindOf(value) !== 'none' && validate(value, schema, '2020-12', NO_REFERENCES).valid
      ? NO_FAULTS
      : [{ steps: [], keyword, wants, found: () => found(value) }];
}

export const typeKeyword: Builder<unknown> = (part, keyword, setting) => {
  const names: unknown[] = Array.isArray(setting) && setting.length ? setting : [setting];
  const words = [...new Set(names)].map(
    (name) =>
      TYPE_WORDS.get(name as string) ??
      refuseSetting(part, keyword, `one of ${firstFew([...TYPE_WORDS.keys()])}, or a list of them`),
  );
  const wants = words.map((word) => `must be ${word}`);
  return judged(part, keyword, wants);
};

export const enumKeyword: Builder<unknown> = (part, keyword, options) => {
  if (!Array.isArray(options)) {
    refuseSetting(part, keyword, 'a list of the allowed values, such as ["open", "shut"]');
  }
  const lead = options.length === 1 ? 'must be ' : 'must be one of ';
  return judged(part, keyword, [options.length ? lead + firstFew(options) : 'must be left out']);
};

export const constKeyword: Builder<unknown> = (part, keyword, option) => {
  if (kindOf(option) === 'none') refuseSetting(part, keyword, 'a JSON value');
  return judged(part, keyword, [`must be ${show(option)}`]);
};

export const boundKeyword: Builder<number> = (part, keyword, bound) => {
  if (!Number.isFinite(bound)) refuseSetting(part, keyword, 'the limit itself, as a number');
  return judged(part, keyword, [`must be ${BOUND_WORDS[keyword]} ${show(bound)}`]);
};

export const multipleKeyword: Builder<number> = (part, keyword, unit) => {
  if (!Number.isFinite(unit) || Number(unit) <= 0) refuseSetting(part, keyword, 'a number above 0');
  return judged(part, keyword, [`must be a multiple of ${show(unit)}`]);
};

export function statedCount(part: Part, keyword: string): number {
  const count = part.schema[keyword];
  return Number.isInteger(count) && Number(count) >= 0
    ? Number(count)
    : refuseSetting(part, keyword, 'a whole number, 0 or more');
}

export function sizeKeyword(noun: string): Builder<unknown> {
  const sizeOf = (value: unknown) =>
    typeof value === 'string' ? ucs2length(value) : Object.keys(value as object).length;
  return (part, keyword) => {
    const end = keyword.startsWith('min') ? 'least' : 'most';
    const want = `must have at ${end} ${counted(statedCount(part, keyword), noun)}`;
    return judged(part, keyword, [want], (value) => `it has ${sizeOf(value)}: ${show(value)}`);
  };
}

/** A text that equal JSON values share. */
function canonical(value: unknown, level: number): string {
  if (typeof value !== 'object' || value === null) {
    return typeof value === 'string' ? JSON.stringify(value) : String(value);
  }
  if (level >= MAX_LEVELS) throw new RangeError();
  if (!isObject(value)) {
    return `[${(value as unknown[]).map((member) => canonical(member, level + 1)).join()}]`;
  }
  const names = Object.keys(value).sort();
  return `{${names.map((name) => JSON.stringify(name) + canonical(value[name], level + 1)).join()}}`;
}

export const uniqueKeyword: Builder<unknown[]> = (part, keyword, wanted) => {
  if (typeof wanted !== 'boolean') refuseSetting(part, keyword, 'true or false');
  if (!wanted) return;
  return (list) => {
    const seen = new Map<string, number>();
    for (const [index, member] of list.entries()) {
      const key = canonical(member, 1);
      if (seen.has(key)) {
        const found = `[${seen.get(key)}] and [${index}] are both ${show(member)}`;
        return faultAt(keyword, 'must not repeat an item', () => found);
      }
      seen.set(key, index);
    }
    return NO_FAULTS;
  };
};

export function isNameList(names: unknown): names is string[] {
  return Array.isArray(names) && names.every((name) => typeof name === 'string');
}

export function presenceCheck(keyword: string, names: string[], condition = ''): Check<Fields> {
  const missing = faultAt(keyword, `is required${condition}`, () => 'it is missing');
  return (fields) =>
    collect(names, (name) => (Object.hasOwn(fields, name) ? NO_FAULTS : under(name, missing)));
}

export const requiredKeyword: Builder<Fields> = (part, keyword, names) => {
  const wanted = 'a list of field names, such as ["id"], that stands beside properties';
  return presenceCheck(keyword, isNameList(names) ? names : refuseSetting(part, keyword, wanted));
};
