/** Compiles one part of a schema: finds its keywords in the table, and joins their checks. */

import {
  other_drafts_keywords,
  retired_keywords,
  schema_drafts,
} from '../../../schemas/tables/validation.json';
import { isObject, show } from '../values';
import {
  collect,
  faultAt,
  itIs,
  kindOf,
  MAX_LEVELS,
  NO_FAULTS,
  writtenPath,
  type Check,
  type Faults,
  type Step,
} from './faults';

export type Fields = Record<string, unknown>;

/** Checks the keyword's own value, and returns its check if it needs one. */
export type Builder<Value> = (part: Part, keyword: string, setting: unknown) => Check<Value> | void;

export interface Keyword {
  /** The kind of value that it looks at. */
  kind: 'any' | 'string' | 'number' | 'array' | 'object';
  build: Builder<never>;
}

/** What all the parts of one schema share. */
export interface Job {
  keywords: ReadonlyMap<string, Keyword>;
  formats: boolean;
  /** By location, as JSON. */
  parts: Map<string, Part>;
  /** The parts that have a `$ref`. */
  links: Part[];
  /** What each target of a `$ref` said of each value, while one value is being checked. */
  memo: Map<Part, Map<unknown, { faults: Faults; evaluated?: Set<Step> }>>;
}

export interface Part {
  job: Job;
  draft: string;
  /** The address that its references are relative to. */
  base: string;
  location: Step[];
  source: unknown;
  /** The keywords that count. */
  schema: Fields;
  children: { keyword: Step; part: Part }[];
  target?: Part;
  check: Check;
}

const MAX_PARTS = 50_000;
const DRAFTS = new Map(Object.entries(schema_drafts.value));
const FOREIGN: Partial<Record<string, string[]>> = other_drafts_keywords.value;
// Missing fields are listed first, and what is left over is known only after all the rest.
const RANKS: Partial<Record<string, number>> = {
  required: -1,
  unevaluatedItems: 1,
  unevaluatedProperties: 1,
};

export function refuse(part: Part, problem: string, ...steps: Step[]): never {
  const place = writtenPath('', [...part.location, ...steps]);
  throw new Error(place ? `In the schema, ${place} ${problem}.` : `The schema ${problem}.`);
}

export function refuseSetting(part: Part, keyword: string, wanted: string): never {
  return refuse(part, `must be ${wanted}, but ${itIs(part.schema[keyword])}`, keyword);
}

export function forbidding(keyword: string, want = 'must be left out'): Check {
  return (value) => faultAt(keyword, want, () => itIs(value));
}

export function childOf(part: Part, ...steps: Step[]): Check {
  const source = steps.reduce<unknown>((value, step) => (value as Fields)[step], part.schema);
  const child = compilePart(source, [...part.location, ...steps], part);
  part.children.push({ keyword: steps[0], part: child });
  return child.check;
}

export function compilePart(
  source: unknown,
  location: Step[],
  { job, base, draft }: Pick<Part, 'job' | 'base' | 'draft'>,
): Part {
  const key = JSON.stringify(location);
  const known = job.parts.get(key);
  if (known) return known;
  const check = source === false ? forbidding('false') : () => NO_FAULTS;
  const part: Part = { job, base, draft, location, source, schema: {}, children: [], check };
  if (job.parts.set(key, part).size > MAX_PARTS) {
    throw new Error(`The schema has more than ${MAX_PARTS} parts. Make it smaller.`);
  }
  if (location.length > MAX_LEVELS) {
    refuse(part, `is nested more than ${MAX_LEVELS} levels deep. Flatten it`);
  }
  if (isObject(source)) {
    readKeywords(part, source);
    part.check = joinedCheck(part);
  } else if (typeof source !== 'boolean') {
    const wanted = 'an object such as {"type": "string"}, with no quotes around it';
    refuse(part, `must be ${wanted}, but ${itIs(source)}`);
  }
  return part;
}

function readKeywords(part: Part, source: Fields): void {
  part.schema = source;
  if ('$schema' in source) {
    const address = typeof source.$schema === 'string' ? source.$schema : '';
    part.draft =
      DRAFTS.get(address.split('://')[1]?.replace(/#$/, '')) ??
      refuseSetting(part, '$schema', 'the address of draft 2020-12 or 7, or left out');
  }
  if (part.draft === '7' && '$ref' in source) {
    // Draft 7 ignores whatever stands beside $ref.
    const kept = ['$ref', 'definitions', '$defs'].filter((keyword) => keyword in source);
    part.schema = Object.fromEntries(kept.map((keyword) => [keyword, source[keyword]]));
  }
  for (const keyword of Object.keys(part.schema)) {
    if (FOREIGN[part.draft]?.includes(keyword)) {
      const problem = `is not part of draft ${part.draft}. Remove $schema to have it checked`;
      refuse(part, problem, keyword);
    }
    if (!part.job.keywords.has(keyword)) refuseUnlessAnnotation(part, keyword);
  }
}

function refuseUnlessAnnotation(part: Part, keyword: string): void {
  if (retired_keywords.value.includes(keyword)) {
    const advice = 'Remove it or, if it is a field, put it in properties';
    refuse(part, `belongs to an older draft. ${advice}`, keyword);
  }
  const plain = keyword.toLowerCase().replaceAll('_', '').trim();
  const meant = [...part.job.keywords.keys()].find((known) => known.toLowerCase() === plain);
  if (meant) refuse(part, `must be spelled ${show(meant)}`, keyword);
}

function joinedCheck(part: Part): Check {
  const { schema, job } = part;
  const build = (keyword: string) =>
    job.keywords.get(keyword)?.build(part, keyword, schema[keyword]) as Check | undefined;
  // The parts inside this one start from its address.
  if ('$id' in schema) build('$id');
  const checkType = 'type' in schema ? build('type') : undefined;
  const checks = Object.keys(schema)
    .filter((keyword) => keyword !== '$id' && keyword !== 'type')
    .sort((left, right) => (RANKS[left] ?? 0) - (RANKS[right] ?? 0))
    .flatMap((keyword) => {
      const check = build(keyword);
      return check ? [{ kind: job.keywords.get(keyword)?.kind, check }] : [];
    });
  const isBounded = checks.some(({ kind }) => kind === 'number');
  const tracks = 'unevaluatedItems' in schema || 'unevaluatedProperties' in schema;

  return (value, evaluated) => {
    const wrongType = checkType?.(value);
    if (wrongType?.length) return wrongType;
    const actual = kindOf(value);
    if (isBounded && actual === 'none' && typeof value === 'number') {
      return faultAt('type', 'must be a number', () => itIs(value));
    }
    // What the keywords of an enclosing part evaluated does not count in this one.
    const own = tracks ? new Set<Step>() : evaluated;
    const faults = collect(checks, ({ kind, check }) =>
      kind === 'any' || kind === actual ? check(value, own) : NO_FAULTS,
    );
    if (tracks) own?.forEach((step) => evaluated?.add(step));
    return faults;
  };
}
