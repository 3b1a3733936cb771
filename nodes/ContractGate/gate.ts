/** What the gate does to one item, given its settings. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { ending_keys } from '../../schemas/tables/envelopes.json';
import { checkLanguage, type Json, type JsonObject, type Report } from '../shared/contract';
import { extractor } from '../shared/extractor';
import { normalizer } from '../shared/normalizer';
import { parsedSchema, unusable, withSetting } from '../shared/settings';
import { compileSchema } from '../shared/validator';
import { holdsSomething, show } from '../shared/values';

export interface GateSettings {
  operation: unknown;
  field: unknown;
  /** JSON text, or the value that an expression gave. */
  schema: unknown;
  includeOtherFields: boolean;
  formats: boolean;
  language: unknown;
}

export type Gate = (fields: JsonObject) => JsonObject & { hardwall: Report };

const PATH_STEP = /\[(['"])(.*?)\1\]|[^.[\]]+/g;

/** Throws, naming the parameter, when a setting is unusable. The gate itself never throws. */
export function compileGate(settings: GateSettings): Gate {
  const { operation, field, formats } = settings;
  if (typeof field !== 'string') {
    throw unusable('Input Field', `It must be the name of a field, but it is ${show(field)}.`);
  }
  if (operation === 'validate') {
    const compile = () => compileSchema(parsedSchema(settings.schema), { formats });
    return validating(field, withSetting('Schema', compile));
  }
  const read = reader(settings);
  return (fields) => {
    const result = read(replyIn(fields, field));
    return settings.includeOtherFields ? { ...without(fields, field), ...result } : result;
  };
}

function reader({ operation, schema, formats, language }: GateSettings) {
  if (operation === 'extract') {
    return withSetting('Schema', () => extractor(parsedSchema(schema), { formats }));
  }
  if (operation !== 'normalize') {
    const wanted = 'It must be "normalize", "extract" or "validate"';
    throw unusable('Operation', `${wanted}, but it is ${show(operation)}.`);
  }
  const tongue = withSetting('Language', () => checkLanguage(language));
  return withSetting('Data Schema', () =>
    normalizer({ dataSchema: parsedSchema(schema), formats, language: tongue }),
  );
}

/** A field by its name, or by the path that the editor writes when a field is dragged in. */
function fieldAt(fields: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(fields, name)) return fields[name];
  const steps = [...name.matchAll(PATH_STEP)].map((match) => match[2] ?? match[0]);
  return steps.reduce<Json | undefined>(
    (value, step) =>
      typeof value === 'object' && value && Object.hasOwn(value, step)
        ? (value as JsonObject)[step]
        : undefined,
    steps.length ? fields : undefined,
  );
}

/** The whole item, or the named field with what the item says of how the reply ended. */
function replyIn(fields: JsonObject, name: string): Json {
  const output = name ? fieldAt(fields, name) : undefined;
  if (output !== undefined) {
    const kept = [...ending_keys.value, 'error'].filter((key) => key in fields);
    return { output, ...Object.fromEntries(kept.map((key) => [key, fields[key]])) };
  }
  // A failed agent leaves an error in place of the field, and an earlier node its own result.
  if (!name || holdsSomething(fields.error) || 'hardwall' in fields) {
    return holdsSomething(fields) ? fields : null;
  }
  const item = show(fields, max_raw_characters.value);
  return { hardwall_absent_field: `No field ${show(name)} in ${item}` };
}

function without(fields: JsonObject, name: string): JsonObject {
  const others = { ...fields };
  delete others[name];
  return others;
}

/** The item as it is, plus a report on whether it, or its named field, is valid. */
function validating(name: string, check: ReturnType<typeof compileSchema>): Gate {
  const message = `The item must have the field ${show(name)}, but it does not.`;
  return (fields): ReturnType<Gate> => {
    const own = without(fields, 'hardwall');
    const held = name ? fieldAt(own, name) : own;
    // Between nodes an item may hold dates and undefined. It is judged as n8n shows and sends it.
    const value = held && (JSON.parse(JSON.stringify(held)) as Json);
    const violations =
      value === undefined ? [{ path: name, keyword: 'required', message }] : check(value);
    if (!violations.length) return { ...own, hardwall: { ok: true, repairs: [] } };
    const raw = show(value === undefined ? own : value, max_raw_characters.value);
    return { ...own, hardwall: { ok: false, reason: 'invalid_data', violations, raw } };
  };
}
