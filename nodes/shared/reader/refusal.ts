import type { Violation } from '../contract';

/** The names of the repairs that a reply has needed. */
export type Repairs = Set<string>;

/**
 * Thrown within the reader when a reply has no single reading. It is not an Error, because a text
 * may hold a million brackets that do not parse, and a stack trace for each would take seconds.
 */
export class Refusal {
  constructor(
    readonly reason: string,
    readonly position = 0,
    readonly violations: Violation[] = [],
  ) {}
}

/** The character at a position. A text that ends before it was cut short. */
export function charAt(text: string, position: number): string {
  if (position >= text.length) throw new Refusal('truncated', text.length);
  return text[position];
}
