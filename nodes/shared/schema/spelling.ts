/** Finds keys that were probably meant as keywords. JSON Schema ignores them, so they check nothing. */

import { show } from '../values';
import { unknownKeys } from './examples';
import { writtenPath } from './faults';
import { KEYWORDS } from './keywords';
import type { Part } from './parts';

// Too many ordinary words are one slip away from `not`, `if`, `then` and `else`.
const CANDIDATES = [...KEYWORDS.keys()].filter((keyword) => !/^(not|if|then|else)$/.test(keyword));

/** Whether at most `slips` added, dropped, changed or swapped letters turn one into the other. */
function isWithin(slips: number, left: string, right: string): boolean {
  if (left === right) return true;
  if (!slips || Math.abs(left.length - right.length) > slips) return false;
  if (left[0] === right[0]) return isWithin(slips, left.slice(1), right.slice(1));
  const isSwap = left[0] === right[1] && left[1] === right[0];
  const skips = [[1, 0], [0, 1], [1, 1], ...(isSwap ? [[2, 2]] : [])];
  return skips.some(([one, other]) => isWithin(slips - 1, left.slice(one), right.slice(other)));
}

function meantKeyword(key: string): string | undefined {
  const isNear = (slips: number, keyword: string) =>
    isWithin(slips, key.toLowerCase(), keyword.toLowerCase());
  return (
    CANDIDATES.find((keyword) => isNear(1, keyword)) ??
    CANDIDATES.find((keyword) => keyword.length > 7 && isNear(2, keyword))
  );
}

export function misspellingsIn({ schema, location }: Part): string[] {
  return unknownKeys(schema).flatMap((key) => {
    const meant = meantKeyword(key);
    if (!meant || meant in schema) return [];
    const place = writtenPath('', [...location, key]);
    return `In the schema, ${place} is not a keyword, so it checks nothing. Did you mean ${show(meant)}?`;
  });
}
