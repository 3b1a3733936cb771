/** Holds what a specialist claims against what its own run shows. */

import {
  code_words,
  identifier_words,
  lookup_words,
  nothing_found,
} from '../../schemas/tables/proof.json';
import type { Json } from './contract';
import { wordsOfName } from './text';
import { isObject } from './values';

/** `text` is the result, or the error if the call failed. */
export type ToolRun = { tool: string; failed: boolean; text: string };

/** `given` is the specialist's task and prompt. `calls` are in the order in which they were made. */
export type Evidence = { hasTools: boolean; given: string; calls: ToolRun[] };

/** `exempt` names the fields whose identifiers the specialist may make up. */
export type Demands = { dataSchema?: unknown; mustCall: string[]; exempt: string[] };

/** `subject` is the tool, or the field. */
export type Doubt = { reason: 'tool_failed' | 'call_missing' | 'unproven_id'; subject: string };

/** Whether a tool's error only says that there was nothing to find. */
export function foundNothing(text: string): boolean {
  const lower = ` ${text.toLowerCase()}`;
  return nothing_found.value.some((words) => lower.includes(words));
}

/** A lookup that finds nothing has done its work, but a refund that finds no charge has not. */
function hasWorked({ tool, failed, text }: ToolRun): boolean {
  return !failed || (foundNothing(text) && lookup_words.value.includes(wordsOfName(tool)[0]));
}

/** Runs of letters and of digits, so that "rf7" is found in "RF-7", and not in "RF-70". */
function pieces(text: string): string {
  const found = text
    .replace(/\\[nrt]/g, ' ')
    .toLowerCase()
    .match(/\p{L}+|\p{Nd}+/gu);
  return found ? ` ${found.join(' ')} ` : '';
}

function isIdentifier(field: string, value: Json): boolean {
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const words = wordsOfName(field);
  const isNamed = (table: string[]) =>
    [words[0], words.at(-1)].some((word) => table.includes(word ?? ''));
  const isCode =
    /^\S+$/.test(String(value)) && /\d{5}|\d.*\p{L}|\p{L}.*\d/u.test(String(value).slice(0, 200));
  return isNamed(identifier_words.value) || (isNamed(code_words.value) && isCode);
}

/** The schema, and those that it always applies with it: its `allOf` and a `$ref` within it. */
function partsOf(schema: unknown, root: unknown, depth = 0): Record<string, Json>[] {
  if (!isObject(schema) || depth > 8) return [];
  const { $ref, allOf } = schema;
  const steps = typeof $ref === 'string' && $ref.startsWith('#') ? $ref.split('/').slice(1) : null;
  const target = steps?.reduce((part, step) => (isObject(part) ? part[step] : undefined), root);
  const others = [target, ...(Array.isArray(allOf) ? allOf : [])];
  return [schema, ...others.flatMap((other) => partsOf(other, root, depth + 1))];
}

/** Each identifier in a value that its schema requires, with the name of its field. */
function requiredIdentifiers(
  value: Json,
  field: string,
  schemas: unknown[],
  root: unknown,
): [field: string, value: string][] {
  const parts = schemas.flatMap((schema) => partsOf(schema, root));
  if (Array.isArray(value)) {
    const members = parts.map(({ items }) => items);
    return value.flatMap((member) => requiredIdentifiers(member, field, members, root));
  }
  if (!isObject(value)) return isIdentifier(field, value) ? [[field, String(value)]] : [];
  const required = parts.flatMap((part) => (Array.isArray(part.required) ? part.required : []));
  return Object.entries(value).flatMap(([name, member]) => {
    if (!required.includes(name)) return [];
    const own = parts.map(({ properties }) => (isObject(properties) ? properties[name] : null));
    return requiredIdentifiers(member, name, own, root);
  });
}

/** Whether two spellings name one tool: n8n offers "Ver Envío" to a model as Ver_Env_o. */
export function isSameTool(one: string, other: string): boolean {
  const offered = (name: string) => pieces(name.replace(/\P{ASCII}/gu, ' ')) || name;
  return offered(one) === offered(other);
}

/** The first thing in the run that speaks against an answer with this `data`, if any. */
export function findDoubt(data: Json, evidence: Evidence, demands: Demands): Doubt | null {
  const { hasTools, given, calls } = evidence;
  const { dataSchema, mustCall, exempt } = demands;
  const last = calls.at(-1);
  if (last?.failed && !foundNothing(last.text))
    return { reason: 'tool_failed', subject: last.tool };

  const claimed = hasTools ? requiredIdentifiers(data, '', [dataSchema], dataSchema) : [];
  if (claimed.length) {
    // An error often repeats what it was asked for.
    const seen = pieces(
      [given, ...calls.filter(({ failed }) => !failed).map(({ text }) => text)].join('\n'),
    );
    const invented = claimed.find(
      ([field, value]) => !exempt.includes(field) && !seen.includes(pieces(value)),
    );
    if (invented) return { reason: 'unproven_id', subject: invented[0] };
  }
  const absent = mustCall.find(
    (tool) => !calls.some((call) => isSameTool(call.tool, tool) && hasWorked(call)),
  );
  return absent === undefined ? null : { reason: 'call_missing', subject: absent };
}
