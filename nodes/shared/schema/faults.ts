/** What a failed check returns, and how it is put into words. */

import type { Violation } from '../contract';
import { show } from '../values';

export type Step = string | number;

export interface Fault {
  steps: readonly Step[];
  keyword: string;
  /** What the keyword asks for. Any one of several will do. */
  wants: readonly string[];
  /** What is there instead. Most faults are of branches that are set aside, and are never read. */
  found: () => string;
}

export type Faults = readonly Fault[];

/** `evaluated`, when given, collects the members that were looked at, for `unevaluated…`. */
export type Check<Value = unknown> = (value: Value, evaluated?: Set<Step>) => Faults;

export const MAX_VIOLATIONS = 100;
export const MAX_LEVELS = 100;
export const NO_FAULTS: Faults = [];

/** The JSON type of a value. NaN, undefined and the like have none. */
export function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'number' && !Number.isFinite(value)) return 'none';
  if (Array.isArray(value)) return 'array';
  return ['string', 'number', 'boolean', 'object'].includes(typeof value) ? typeof value : 'none';
}

const FOUND_WORDS: Partial<Record<string, string>> = {
  string: 'the text ',
  object: 'the object ',
  array: 'the list ',
  number: 'the number ',
};

export function itIs(value: unknown): string {
  return `it is ${FOUND_WORDS[kindOf(value)] ?? ''}${show(value)}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function firstFew(values: readonly unknown[]): string {
  const shown = values.slice(0, 10).map((value) => show(value));
  return shown.join(', ') + (values.length > 10 ? ` and ${values.length - 10} more` : '');
}

export function faultAt(keyword: string, want: string, found: () => string): Faults {
  return [{ steps: [], keyword, wants: [want], found }];
}

export function under(step: Step, faults: Faults): Faults {
  return faults.length ? faults.map((one) => ({ ...one, steps: [step, ...one.steps] })) : faults;
}

/** The faults of each subject in turn, until there are enough. */
export function collect<Subject>(
  subjects: Iterable<Subject>,
  faultsOf: (subject: Subject) => Faults,
): Faults {
  let faults = NO_FAULTS;
  for (const subject of subjects) {
    const found = faultsOf(subject);
    if (found.length) faults = faults.concat(found);
    if (faults.length >= MAX_VIOLATIONS) return faults.slice(0, MAX_VIOLATIONS);
  }
  return faults;
}

export function writtenPath(root: string, steps: readonly Step[]): string {
  let path = root;
  for (const step of steps) {
    const isName =
      typeof step === 'string' && step.length <= 200 && /^\$?[\p{XIDS}_]\p{XIDC}*$/u.test(step);
    path += isName ? `${path && '.'}${step}` : `[${show(step, 200)}]`;
  }
  return path;
}

export function writtenViolations(faults: Faults, root: string): Violation[] {
  const violations = new Map<string, Violation>();
  for (const { steps, keyword, wants, found } of faults) {
    const path = writtenPath(root, steps);
    const subject = keyword === 'propertyNames' ? `The name of ${path}` : path || 'The value';
    const [first, ...others] = wants;
    const shortened = others.map((want) =>
      first.startsWith('must be ') ? want.replace(/^must be /, '') : want,
    );
    const message = `${subject} ${[first, ...shortened].join(' or ')}, but ${found()}.`;
    violations.set(message, { path, keyword, message });
  }
  return [...violations.values()];
}

/** Our own depth limit and the engine's stack limit both throw a RangeError. Others are thrown on. */
export function ifTooDeep<Result>(error: unknown, result: Result): Result {
  if (error instanceof RangeError) return result;
  throw error;
}
