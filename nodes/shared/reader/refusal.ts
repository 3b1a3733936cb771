import type { Violation } from '../contract';

/** The names of the repairs that a reply has needed. */
export type Repairs = Set<string>;

/** Thrown within the reader when a reply has no single reading. */
export class Refusal extends Error {
  constructor(
    readonly reason: string,
    readonly position = 0,
    readonly violations: Violation[] = [],
  ) {
    // A text may hold a million brackets that do not parse. Their stack traces would take seconds.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(reason);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function refuse(reason: string): never {
  throw new Refusal(reason);
}

/** What was caught, if it is a refusal. Any other error is not the reply's fault and is thrown on. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}

/** The character at a position. A text that ends before it was cut short. */
export function charAt(text: string, position: number): string {
  if (position >= text.length) throw new Refusal('truncated', text.length);
  return text[position];
}
