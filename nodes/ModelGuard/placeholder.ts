/** Makes a value that an output parser accepts, for an agent that has no answer of its own. */

import type { Json } from '../shared/contract';
import type { Zod } from '../shared/n8n/tools';

/** The choices that least look like a success, best first. */
const CAUTIOUS = [
  /human|escala|review|revis|manual/i,
  /unknown|desconoc|other|otr[oa]|none|ningun/i,
  /error|fail|fall|reject|rechaz/i,
];

function cautiousChoice(choices: unknown[]): unknown {
  const found = CAUTIOUS.flatMap((words) => choices.filter((choice) => words.test(String(choice))));
  return found.at(0) ?? choices.at(-1);
}

/** The emptiest value that fits: `text` for each text that is required, and as little else as may be. */
export function placeholderFor(schema: Zod, text: string): Json | undefined {
  const {
    typeName,
    innerType,
    schema: refined,
    checks = [],
    type: member,
    options,
    values,
    value,
    minLength,
  } = schema._def;
  const bound = (kind: string) => checks.find((check) => check.kind === kind)?.value;
  const inner = innerType ?? refined;
  if (typeName === 'ZodNullable' && inner?._def.typeName !== 'ZodString') return null;
  if (
    typeName === 'ZodOptional' &&
    !['ZodString', 'ZodObject'].includes(inner?._def.typeName ?? '')
  )
    return undefined;
  if (inner) return placeholderFor(inner, text);
  switch (typeName) {
    case 'ZodObject': {
      const fields = Object.entries(schema.shape ?? {}).map(([name, field]) => [
        name,
        placeholderFor(field, text),
      ]);
      return Object.fromEntries(fields.filter(([, found]) => found !== undefined)) as Json;
    }
    case 'ZodArray':
      return Array.from(
        { length: minLength?.value ?? 0 },
        () => placeholderFor(member as Zod, text) ?? null,
      );
    case 'ZodUnion': {
      const choices = (options ?? []).map((option) => placeholderFor(option, text));
      return (choices.includes(null) ? null : cautiousChoice(choices)) as Json;
    }
    case 'ZodEnum':
      return cautiousChoice(values ?? []) as Json;
    case 'ZodLiteral':
      return value as Json;
    case 'ZodNumber':
      return bound('min') ?? Math.min(0, bound('max') ?? 0);
    case 'ZodBoolean':
      return false;
    case 'ZodNull':
      return null;
    case 'ZodRecord':
      return {};
    default:
      return text.slice(0, bound('max')).padEnd(bound('min') ?? 0);
  }
}
