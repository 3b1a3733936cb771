/**
 * Checks values against a JSON Schema of draft 2020-12 or 7.
 *
 * @cfworker/json-schema judges each value by itself (schema/assertions.ts). The walk from value to
 * value is ours, because the library's could stall n8n's main process: it runs patterns on the
 * backtracking engine, compares every pair for `uniqueItems`, and doubles its work at each level
 * of a recursive `anyOf`.
 */

import type { Violation } from './contract';
import { adviceOn, refuseUnlessSchema } from './schema/examples';
import { faultAt, ifTooDeep, MAX_LEVELS, writtenViolations } from './schema/faults';
import { KEYWORDS } from './schema/keywords';
import { compilePart, type Job, type Part } from './schema/parts';
import { linkReferences } from './schema/references';
import { misspellingsIn } from './schema/spelling';

export type { Violation };
/** Is told of each key such as `requried`, which JSON Schema ignores. */
export type Warn = (warning: string) => void;

const TOO_DEEP = faultAt(
  'depth',
  `must be nested at most ${MAX_LEVELS} levels deep`,
  () => 'it is too deep to check',
);

/**
 * Compiles a schema into a function that lists a value's violations, 100 at most. `formats` turns
 * on the `format` keyword, and `root` is the name that paths start with. Throws, naming the place,
 * when the schema is wrong or cannot be checked.
 */
export function compileSchema(
  schema: unknown,
  { formats = false, root = '', warn }: { formats?: boolean; root?: string; warn?: Warn } = {},
): (value: unknown) => Violation[] {
  return violationLister(compileWhole(schema, formats, warn), root);
}

/** Links the references of a compiled schema, and returns what `compileSchema` does. */
export function violationLister(whole: Part, root = ''): (value: unknown) => Violation[] {
  const check = linkReferences(whole);
  return (value) => {
    let faults;
    try {
      faults = check(value);
    } catch (error) {
      faults = ifTooDeep(error, TOO_DEEP);
    } finally {
      whole.job.memo.clear();
    }
    return faults.length ? writtenViolations(faults, root) : [];
  };
}

export function compileWhole(schema: unknown, formats: boolean, warn?: Warn): Part {
  const job: Job = { keywords: KEYWORDS, formats, parts: new Map(), links: [], memo: new Map() };
  let cause;
  try {
    const whole = compilePart(schema, [], { job, base: 'schema:/', draft: '' });
    refuseUnlessSchema(schema);
    if (warn) for (const warning of [...job.parts.values()].flatMap(misspellingsIn)) warn(warning);
    return whole;
  } catch (error) {
    cause = (error as Error).message;
  }
  throw new Error(cause + adviceOn(schema));
}
