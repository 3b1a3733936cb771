/** Converts a text that does not fit its schema, where exactly one lossless reading of it does. */

import { conversion_names } from '../../schemas/tables/extraction.json';
import type { Json } from './contract';
import { readValue } from './reader/parser';
import { foldQuotes } from './reader/quotes';
import { Refusal } from './reader/refusal';
import { typeName } from './schema/examples';
import { ifTooDeep, type Step } from './schema/faults';
import type { Part } from './schema/parts';
import { strip, stripEnd } from './text';
import { isObject, sameJson } from './values';

export type Converted = { value: Json; repairs: string[] };

const NAMES: Record<string, string> = conversion_names.value;
const LITERALS = new Map(Object.entries({ true: true, false: false, null: null }));
// A float holds this many decimal digits exactly.
const EXACT_DIGITS = 15;

const asIs = (value: Json): Converted => ({ value, repairs: [] });

/** A label without its case, its closing stop and the marks around it: **In-Progress**. */
function undecorated(text: string): string {
  let label = stripEnd(strip(text.toLowerCase()), '.!');
  for (let marks = 0; marks < 4 && /^([*_`"']).+\1$/s.test(label); marks++) {
    label = stripEnd(label.slice(1, -1), '.!');
  }
  return label.replace(/[ -]/g, '_');
}

/** The number in a text, unless it is a code such as 007, or may mean thousands as 1.500 may. */
function writtenNumbers(text: string): Json[] {
  const isPlain = /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) && !/^-?[1-9]\d{0,2}\.\d\d0$/.test(text);
  return isPlain && text.replace(/\D/g, '').length <= EXACT_DIGITS ? [Number(text) + 0] : [];
}

/** What a text may stand for, at a part that asks for another type or for certain values. */
function textReadings(written: string, { schema }: Part): Converted[] {
  const text = strip(written);
  const options = ('const' in schema ? [schema.const] : (schema.enum ?? [])) as Json[];
  if (!options.length && [schema.type ?? 'string'].flat().includes('string')) return [];
  const label = undecorated(text);
  const literal = LITERALS.get(label);
  const readings = [
    ...options.filter((it) => label && typeof it === 'string' && undecorated(it) === label),
    ...(literal === undefined ? writtenNumbers(text) : [literal]),
  ].map(asIs);
  if (!/^[{[]/.test(text)) return readings;
  const parsed = readValue(`${text} `, `${foldQuotes(text)} `, 0);
  if (parsed instanceof Refusal || parsed.end !== text.length) return readings;
  if (parsed.repairs.has('last_brace')) return readings;
  return [...readings, { value: parsed.value, repairs: [...parsed.repairs] }];
}

/** The part that describes a field or an item. */
function memberPart({ job, location, schema }: Part, step: Step): Part | undefined {
  const places: Step[][] =
    typeof step === 'number'
      ? [['prefixItems', step], ['items', step], ['items']]
      : [
          ['properties', step],
          ...('patternProperties' in schema ? [] : [['additionalProperties']]),
        ];
  return places
    .filter(([keyword]) => keyword in schema)
    .map((place) => job.parts.get(JSON.stringify([...location, ...place])))
    .find(Boolean);
}

function onlyFit(value: Json, part: Part, readings: Converted[]): Converted {
  const fits = readings.filter((reading) => !part.check(reading.value).length);
  const isSole = fits.length && fits.every((fit) => sameJson(fit.value, fits[0].value));
  return isSole ? fits[0] : asIs(value);
}

/** A copy of the value with each text converted that can be. What is valid is left as it is. */
export function converted(replyValue: Json, whole: Part): Converted {
  // A schema can reach one part by many routes.
  const known = new Map<Part, Map<Json, Converted>>();

  function convert(value: Json, part: Part | undefined): Converted {
    if (!part?.check(value).length) return asIs(value);
    const results = known.get(part) ?? known.set(part, new Map()).get(part)!;
    return results.get(value) ?? results.set(value, convertInvalid(value, part)).get(value)!;
  }

  function convertInvalid(given: Json, part: Part): Converted {
    const repairs = new Set<string>();
    const take = (made: Converted) => {
      made.repairs.forEach((name) => repairs.add(name));
      return made.value;
    };
    const member = (held: Json, step: Step) => take(convert(held, memberPart(part, step)));
    let value = given;
    if (typeof value === 'string') {
      const readings = textReadings(value, part).map(({ value: meant, repairs: mended }) => {
        const inner = typeof meant === 'string' ? asIs(meant) : convert(meant, part);
        return { ...inner, repairs: [...mended, ...inner.repairs, NAMES[typeName(meant)]] };
      });
      value = take(onlyFit(value, part, readings));
    } else if (Array.isArray(value)) {
      value = value.map(member);
    } else if (isObject(value)) {
      const fields = Object.entries(value).map(
        ([name, held]) => [name, member(held, name)] as const,
      );
      value = Object.fromEntries(fields);
    }
    const branches = (...keywords: Step[]) =>
      part.children.filter(({ keyword }) => keywords.includes(keyword)).map((child) => child.part);
    for (const child of branches('allOf', '$ref')) value = take(convert(value, child));
    const choices = branches('anyOf', 'oneOf');
    if (choices.length && part.check(value).length) {
      const readings = choices.map((child) => convert(value, child));
      value = take(onlyFit(value, part, readings));
    }
    return { value, repairs: [...repairs] };
  }

  try {
    return convert(replyValue, whole);
  } catch (error) {
    return ifTooDeep(error, asIs(replyValue));
  }
}
