/** When no branch of `anyOf` or `oneOf` fits, picks the faults that are worth reading. */

import { show } from '../values';
import { presenceCheck } from './assertions';
import type { Fault, Faults } from './faults';

// A branch that fails one of these asks for a different value, not for a correction to this one.
const CHOICES = ['type', 'const', 'enum', 'false', 'anyOf', 'oneOf'];

/** The faults of the branch that the value was most likely meant to fit. */
export function closestFaults(keyword: string, all: Faults[]): Faults {
  // First set aside the branches for another type, then those for another tag field.
  const failures = setAside(setAside(all, 0, CHOICES), 1, ['const']);
  if (failures.length === 1) return failures[0];
  return (
    mergedAtOnePlace(keyword, failures) ??
    eitherField(keyword, failures) ??
    failures.reduce((best, faults) => (distance(faults) < distance(best) ? faults : best))
  );
}

function setAside(failures: Faults[], depth: number, telling: string[]): Faults[] {
  const tells = ({ steps, keyword }: Fault) => steps.length === depth && telling.includes(keyword);
  const kept = failures.filter((faults) => !faults.some(tells));
  return kept.length ? kept : failures;
}

/** One fault that offers what each branch wants, if they all fail at the same place. */
function mergedAtOnePlace(keyword: string, failures: Faults[]): Faults | undefined {
  const byPlace = failures.map((faults) => {
    const choices = faults.filter((one) => faults.length === 1 || CHOICES.includes(one.keyword));
    return new Map(choices.map((one) => [JSON.stringify(one.steps), one]));
  });
  const place = [...byPlace[0].keys()].find((key) => byPlace.every((other) => other.has(key)));
  if (!place) return undefined;
  const faults = byPlace.flatMap((choices) => choices.get(place) ?? []);
  const [first] = faults;
  const isAlike = faults.every((one) => one.keyword === first.keyword);
  const wants = [...new Set(faults.flatMap((one) => one.wants))];
  return [{ ...first, keyword: isAlike ? first.keyword : keyword, wants }];
}

/** One fault that names the fields, if several branches each lack just one. */
function eitherField(keyword: string, failures: Faults[]): Faults | undefined {
  const [first, ...others] = new Set(
    failures.flatMap(([{ keyword: broken, steps }, ...more]) =>
      broken === 'required' && steps.length === 1 && !more.length ? [String(steps[0])] : [],
    ),
  );
  if (!others.length) return undefined;
  const names = others.map((name) => show(name)).join(' or ');
  return presenceCheck(keyword, [first], ` unless ${names} is given`)({});
}

/** A field outside its enum weighs more than other faults, as it may be the branch's tag. */
function distance(faults: Faults): number {
  const tags = faults.filter(({ keyword, steps }) => keyword === 'enum' && steps.length === 1);
  return faults.length + 2 * tags.length;
}
