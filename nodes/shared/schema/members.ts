/** The keywords that apply a schema to the fields of an object or the items of a list. */

import { isObject, show } from '../values';
import { statedCount } from './assertions';
import {
  collect,
  counted,
  faultAt,
  firstFew,
  NO_FAULTS,
  under,
  type Check,
  type Step,
} from './faults';
import {
  childOf,
  forbidding,
  refuse,
  refuseSetting,
  type Builder,
  type Fields,
  type Part,
} from './parts';
import { patternSearch } from './patterns';

type Members = Fields | unknown[];

/** Applies to each member the check that `checkFor` picks for it, if any. */
function eachMember(
  checkFor: (step: Step, evaluated?: Set<Step>) => Check | false | undefined,
): Check<Members> {
  return (value, evaluated) =>
    collect<Step>(Array.isArray(value) ? value.keys() : Object.keys(value), (step) => {
      const check = checkFor(step, evaluated);
      if (!check) return NO_FAULTS;
      evaluated?.add(step);
      return under(step, check((value as Fields)[step]));
    });
}

export function namedChecks(part: Part, keyword: string): Map<Step, Check> {
  if (!(keyword in part.schema)) return new Map();
  const schemas = part.schema[keyword];
  if (!isObject(schemas)) {
    refuseSetting(part, keyword, 'an object such as {"id": {"type": "string"}}');
  }
  return new Map(Object.keys(schemas).map((name) => [name, childOf(part, keyword, name)]));
}

export function listedChecks(part: Part, keyword: string): Check[] {
  const schemas = part.schema[keyword];
  if (!Array.isArray(schemas) || !schemas.length) {
    refuseSetting(part, keyword, 'a list of schemas, such as [{"type": "string"}]');
  }
  return schemas.map((_, index) => childOf(part, keyword, index));
}

/** The check for members that nothing else covers. `false` is reported under its keyword. */
function leftoverCheck(part: Part, keyword: string, want?: string): Check {
  return part.schema[keyword] === false ? forbidding(keyword, want) : childOf(part, keyword);
}

function patternChecks(part: Part) {
  return [...namedChecks(part, 'patternProperties')].map(([source, check]) => ({
    matches: patternSearch(part, String(source), 'patternProperties', source),
    check,
  }));
}

export const propertiesKeyword: Builder<Fields> = (part, keyword) => {
  const checks = namedChecks(part, keyword);
  // additionalProperties walks over all the fields, so that their faults come in order.
  if (!('additionalProperties' in part.schema)) return eachMember((name) => checks.get(name));
};

export const patternPropertiesKeyword: Builder<Fields> = (part) => {
  const walks = patternChecks(part).map(({ matches, check }) =>
    eachMember((name) => matches(String(name)) && check),
  );
  return (fields, evaluated) => collect(walks, (walk) => walk(fields, evaluated));
};

export const additionalPropertiesKeyword: Builder<Fields> = (part, keyword) => {
  const checks = namedChecks(part, 'properties');
  const patterns = patternChecks(part);
  const want =
    checks.size && !('patternProperties' in part.schema)
      ? `must be left out (the fields are ${firstFew([...checks.keys()])})`
      : undefined;
  const leftover = leftoverCheck(part, keyword, want);
  return eachMember(
    (name) =>
      checks.get(name) ?? (!patterns.some(({ matches }) => matches(String(name))) && leftover),
  );
};

export const propertyNamesKeyword: Builder<Fields> = (part, keyword) => {
  const check = childOf(part, keyword);
  return (fields) =>
    collect(Object.keys(fields), (name) =>
      check(name).map((fault) => ({ ...fault, steps: [name], keyword })),
    );
};

export const prefixItemsKeyword: Builder<unknown[]> = (part, keyword) => {
  const checks = listedChecks(part, keyword);
  return eachMember((index) => checks[Number(index)]);
};

export const itemsKeyword: Builder<unknown[]> = (part, keyword, schema) => {
  const start = 'prefixItems' in part.schema ? listedChecks(part, 'prefixItems').length : 0;
  if (!Array.isArray(schema)) {
    const check = leftoverCheck(part, keyword);
    return eachMember((index) => Number(index) >= start && check);
  }
  if (start || part.draft === '2020-12') {
    refuseSetting(part, keyword, 'one schema (a list of schemas goes in prefixItems)');
  }
  return prefixItemsKeyword(part, keyword, schema);
};

export const additionalItemsKeyword: Builder<unknown[]> = (part, keyword) => {
  if ('prefixItems' in part.schema) {
    refuse(part, 'does not go with prefixItems. Rename it to items', keyword);
  }
  const check = leftoverCheck(part, keyword);
  const { items } = part.schema;
  if (Array.isArray(items)) return eachMember((index) => Number(index) >= items.length && check);
};

export const unevaluatedKeyword: Builder<Members> = (part, keyword) => {
  const check = leftoverCheck(part, keyword);
  return eachMember((step, evaluated) => !evaluated?.has(step) && check);
};

export const containsKeyword: Builder<unknown[]> = (part, keyword, schema) => {
  const check = childOf(part, keyword);
  const least = 'minContains' in part.schema ? statedCount(part, 'minContains') : 1;
  const most = 'maxContains' in part.schema ? statedCount(part, 'maxContains') : Infinity;
  return (list, evaluated) => {
    const fitting = [...list.keys()].filter((index) => !check(list[index]).length);
    fitting.forEach((index) => evaluated?.add(index));
    if (fitting.length >= least && fitting.length <= most) return NO_FAULTS;
    const [broken, end, limit] =
      fitting.length > most ? ['maxContains', 'most', most] : ['minContains', 'least', least];
    return faultAt(
      broken in part.schema ? broken : keyword,
      `must have at ${end} ${counted(limit, 'item')} fitting ${show(schema)}`,
      () => `it has ${fitting.length}`,
    );
  };
};
