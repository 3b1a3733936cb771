/** Makes a schema from an example of the value, and knows an example given as a schema. */

import { annotation_keywords, schema_holders } from '../../../schemas/tables/validation.json';
import type { Json, JsonObject } from '../contract';
import { isObject, show } from '../values';
import { MAX_LEVELS } from './faults';
import { KEYWORDS } from './keywords';

/**
 * As in n8n's Structured Output Parser, each field is required and has its example's type, and
 * other fields are allowed. Unlike there, a field that is only ever null may hold anything, and
 * one that some members of a list lack is optional, so that an example always fits its schema.
 */
export function schemaFromExample(example: unknown): JsonObject {
  if (typeof example !== 'object' || !example) {
    const wanted = 'an object or a list, such as {"city": "Lima"}';
    throw new Error(`The example must be ${wanted}, but it is ${show(example)}.`);
  }
  return schemaOfSamples([example as Json], 0);
}

export function typeName(value: Json): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** The schema that all the values found at one place of the example fit. */
function schemaOfSamples(samples: Json[], depth: number): JsonObject {
  // Each level of an example takes up to two of its schema.
  if (2 * depth > MAX_LEVELS) throw new Error('The example is nested too deeply. Flatten it.');
  if (samples.every((sample) => sample === null)) return {};
  const types = [...new Set(samples.map(typeName))];
  const schema: JsonObject = { type: types.length === 1 ? types[0] : types };
  const objects = samples.filter(isObject);
  const fields = new Map<string, Json[]>();
  for (const [name, value] of objects.flatMap((object) => Object.entries(object))) {
    if (!fields.get(name)?.push(value)) fields.set(name, [value]);
  }
  if (fields.size) {
    const named = [...fields];
    schema.properties = Object.fromEntries(
      named.map(([name, values]) => [name, schemaOfSamples(values, depth + 1)]),
    );
    schema.required = named.flatMap(([name, { length }]) => (length < objects.length ? [] : name));
  }
  const members = samples.filter((sample) => Array.isArray(sample)).flat();
  if (members.length) schema.items = schemaOfSamples(members, depth + 1);
  return schema;
}

/** The keys that JSON Schema gives no meaning, and that no prefix marks as an extension. */
export function unknownKeys(schema: object): string[] {
  return Object.keys(schema).filter(
    (key) =>
      !KEYWORDS.has(key) && !annotation_keywords.value.includes(key) && !/^(\$|x-)/.test(key),
  );
}

/** Whether this holds fields and no keyword. `format` and `items` are also everyday field names. */
function holdsOnlyFields(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { items } = value;
  const listsFields = Array.isArray(items) && (!items.length || holdsOnlyFields(items[0]));
  const isKeyword = (key: string) =>
    KEYWORDS.has(key) && key !== 'format' && !(key === 'items' && listsFields);
  const hasFields = unknownKeys(value).length > 0 || (listsFields && items.length > 0);
  return hasFields && !Object.keys(value).some(isKeyword);
}

/** An example or a provider's wrapper is a valid schema too, but one that allows anything. */
export function refuseUnlessSchema(schema: unknown): void {
  if (!holdsOnlyFields(schema)) return;
  throw new Error('The schema has no keyword such as "type", so it checks nothing.');
}

/** What to add to the refusal of a schema that may be a wrapper or an example. */
export function adviceOn(schema: unknown): string {
  const advice = ' If it is an example, set Schema Type to Example.';
  if (!isObject(schema)) return Array.isArray(schema) ? advice : '';
  if ('properties' in schema || '$schema' in schema) return '';
  const holder = schema_holders.value.find((key) => isObject(schema[key]));
  if (holder) return ` Use only the part under ${show(holder)}.`;
  return unknownKeys(schema).length || holdsOnlyFields(schema) ? advice : '';
}
