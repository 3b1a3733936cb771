/** Reads the values of parameters, and names the parameter when one is unusable. */

import { schemaFromExample } from './schema/examples';
import { sameJson, show } from './values';

export function unusable(parameter: string, cause: string): Error {
  return new Error(`The parameter "${parameter}" cannot be used. ${cause}`);
}

export function withSetting<Result>(parameter: string, use: () => Result): Result {
  let cause;
  try {
    return use();
  } catch (error) {
    cause = (error as Error).message;
  }
  throw unusable(parameter, cause);
}

/** A JSON parameter holds text, unless an expression gave it a value. Blank is null. */
export function parsedSchema(setting: unknown): unknown {
  if (typeof setting !== 'string') return setting ?? null;
  let cause;
  try {
    return setting.trim() ? JSON.parse(setting) : null;
  } catch (error) {
    cause = (error as Error).message;
  }
  throw new Error(`It is not valid JSON: ${cause}.`);
}

/** The values of Schema Type and its two boxes, from a node or from a row of a collection. */
export interface SchemaChoice {
  /** Absent from what 0.1.0 saved, which knew only JSON Schema. */
  schemaType?: unknown;
  schema?: unknown;
  example?: unknown;
}

/** The schema that the user gave, or the one made from their example. Use it in `withSetting`. */
export function chosenSchema({ schemaType = 'schema', schema, example }: SchemaChoice): unknown {
  if (schemaType === 'example') return schemaFromExample(parsedSchema(example));
  if (schemaType === 'schema') return parsedSchema(schema);
  throw new Error(`Schema Type must be "schema" or "example", but it is ${show(schemaType)}.`);
}

/** As `chosenSchema`, but undefined when the chosen box is blank or holds only {}. */
export function optionalSchema(choice: SchemaChoice): unknown {
  const given = parsedSchema(choice.schemaType === 'example' ? choice.example : choice.schema);
  return given === null || sameJson(given, {}) ? undefined : chosenSchema(choice);
}

/** An expression can give a switch the text "false", which JavaScript would take for true. */
export function isOn(parameter: string, setting: unknown): boolean {
  if (setting === true || setting === 'true') return true;
  if (setting === false || setting === 'false') return false;
  throw unusable(parameter, `It must be true or false, but it is ${show(setting)}.`);
}

/** n8n's variables are always text, so an expression may give "3". */
export function wholeNumber(parameter: string, setting: unknown, least = 1): number {
  const number = typeof setting === 'string' && /^\d+$/.test(setting) ? Number(setting) : setting;
  if (typeof number === 'number' && Number.isInteger(number) && number >= least) return number;
  throw unusable(parameter, `It must be a whole number from ${least}, but it is ${show(setting)}.`);
}

/** Names with commas between them, or a list of names from an expression. */
export function listOfNames(parameter: string, setting: unknown): string[] {
  const names: unknown = typeof setting === 'string' ? setting.split(',') : setting;
  if (Array.isArray(names) && names.every((name) => typeof name === 'string')) {
    return names.map((name) => name.trim()).filter(Boolean);
  }
  throw unusable(
    parameter,
    `It must be names such as order_id, email, but it is ${show(setting)}.`,
  );
}
