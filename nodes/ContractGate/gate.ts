/** What the gate does to one item, given its settings. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { ending_keys } from '../../schemas/tables/envelopes.json';
import { item_keys, reply_advice } from '../../schemas/tables/extraction.json';
import {
  checkLanguage,
  type Json,
  type JsonObject,
  type Report,
  type Violation,
} from '../shared/contract';
import { extractor } from '../shared/extractor';
import { normalizer } from '../shared/normalizer';
import {
  chosenSchema,
  optionalSchema,
  type SchemaChoice,
  unusable,
  withSetting,
} from '../shared/settings';
import { compileSchema, type Warn } from '../shared/validator';
import { holdsSomething, show } from '../shared/values';

export interface GateSettings extends SchemaChoice {
  operation: unknown;
  field: unknown;
  includeOtherFields: boolean;
  formats: boolean;
  language: unknown;
}

export type Gate = (fields: JsonObject) => JsonObject & { hardwall: Report };

const PATH_STEP = /\[(['"])(.*?)\1\]|[^.[\]]+/g;

/** Throws, naming the parameter, when a setting is unusable. The gate itself never throws. */
export function compileGate(settings: GateSettings, warn: Warn): Gate {
  const { operation, field, formats } = settings;
  if (typeof field !== 'string') {
    throw unusable('Input Field', `It must be the name of a field, but it is ${show(field)}.`);
  }
  if (operation === 'validate') {
    const check = withSchema(settings, (schema) => compileSchema(schema, { formats, warn }));
    return validating(field, check, warn);
  }
  const read = reader(settings, warn);
  return (fields) => {
    const result = read(replyIn(fields, field));
    return settings.includeOtherFields ? { ...without(fields, field), ...result } : result;
  };
}

/** Compiles the chosen schema. A fault names the box that it came from. */
function withSchema<Result>(settings: GateSettings, compile: (schema: unknown) => Result) {
  const isForData = settings.operation === 'normalize';
  const box = settings.schemaType === 'example' ? 'Example' : 'Schema';
  return withSetting(isForData ? `Data ${box}` : box, () =>
    compile(isForData ? optionalSchema(settings) : chosenSchema(settings)),
  );
}

function reader(settings: GateSettings, warn: Warn) {
  const { operation, formats, language } = settings;
  if (operation === 'extract') {
    return withSchema(settings, (schema) => extractor(schema, { formats, warn }));
  }
  if (operation !== 'normalize') {
    const wanted = 'It must be "normalize", "extract" or "validate"';
    throw unusable('Operation', `${wanted}, but it is ${show(operation)}.`);
  }
  const tongue = withSetting('Language', () => checkLanguage(language));
  return withSchema(settings, (dataSchema) =>
    normalizer({ dataSchema, formats, language: tongue, warn }),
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

/** A pointer to the other operations, if the item is an agent's reply and lacks the schema's fields. */
function replyAdvice(item: JsonObject, violations: Violation[]): Violation[] {
  const [path, ...others] = Object.keys(item).filter((key) => key !== 'intermediateSteps');
  const isReply = !others.length && item_keys.value.includes(path);
  const lacksField = violations.some(
    (it) => it.keyword === 'required' && !it.path.startsWith(path),
  );
  const message = reply_advice.value.replace('{0}', path);
  return isReply && lacksField ? [{ path, keyword: 'reply', message }] : [];
}

/** The item as it is, plus a report on whether it, or its named field, is valid. */
function validating(name: string, check: ReturnType<typeof compileSchema>, warn: Warn): Gate {
  const message = `The item must have the field ${show(name)}, but it does not.`;
  return (fields): ReturnType<Gate> => {
    const own = without(fields, 'hardwall');
    const held = name ? fieldAt(own, name) : own;
    // Between nodes an item may hold dates and undefined. It is judged as n8n shows and sends it.
    const value = held && (JSON.parse(JSON.stringify(held)) as Json);
    const violations =
      value === undefined ? [{ path: name, keyword: 'required', message }] : check(value);
    if (!violations.length) return { ...own, hardwall: { ok: true, repairs: [] } };
    for (const advice of name ? [] : replyAdvice(own, violations)) {
      violations.unshift(advice);
      warn(advice.message);
    }
    const raw = show(value === undefined ? own : value, max_raw_characters.value);
    return { ...own, hardwall: { ok: false, reason: 'invalid_data', violations, raw } };
  };
}
