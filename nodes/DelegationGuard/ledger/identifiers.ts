/** Finds what a task identifies, such as an order or an address, which keeps two cases apart. */

import { counting_words } from '../../../schemas/tables/task.json';

/** Only identifiers of one kind can differ: "parcel 1" differs from "parcel 2", not from "ML-7". */
export type Identifier = [kind: string, value: string];

/** A task that quotes a document would otherwise fill the ledger. */
const MAX_IDENTIFIERS = 50;
const WORD = /[#$€£]?[a-z0-9à-ÿ](?:[a-z0-9à-ÿ_@./:-]*[a-z0-9à-ÿ])?/g;
const QUANTITY = /^[$€£]|^\d+[.:]\d+$|^\d+(st|nd|rd|th)$/;

/** `label` is the word just before, if only a space stands between the two. */
function identifierIn(word: string, label: string): Identifier | null {
  if (QUANTITY.test(word)) return null;
  if (/^\d{4}-\d\d-\d\d/.test(word)) return ['date', word];
  if (/^\d\d?$/.test(word)) {
    const isLabel = /^[a-zà-ÿ]+$/.test(label) && !counting_words.value.includes(label);
    return isLabel ? [label, word] : null;
  }
  return /[\d@]|:\/\//.test(word) ? ['', word.replace('#', '')] : null;
}

export function identifiersIn(task: string): Identifier[] {
  const found = new Map<string, Identifier>();
  const text = task.toLowerCase();
  let before = { word: '', end: 0 };
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const identifier = identifierIn(word, text.slice(before.end, index) === ' ' ? before.word : '');
    if (identifier) found.set(identifier.join(' '), identifier);
    if (found.size === MAX_IDENTIFIERS) break;
    before = { word, end: index + word.length };
  }
  return [...found.values()];
}

/** Those of `these` that `others` lacks. */
export function newIdentifiers(these: Identifier[], others: Identifier[]): Identifier[] {
  return these.filter(([kind, value]) => !others.some(([k, v]) => k === kind && v === value));
}

/** Whether each side names one that the other lacks. A task that only adds one goes on. */
export function differ(one: Identifier[], other: Identifier[]): boolean {
  const kinds = newIdentifiers(one, other).map(([kind]) => kind);
  return newIdentifiers(other, one).some(([kind]) => kinds.includes(kind));
}
