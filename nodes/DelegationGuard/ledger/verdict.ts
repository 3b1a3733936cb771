/** What both ledgers are asked, and what they answer. */

import type { guard_rules, guard_summaries } from '../../../schemas/tables/guard.json';

export type Rule = keyof typeof guard_rules.value;
export type RefusingRule = keyof typeof guard_summaries.value;

export type Call = {
  tool: string;
  /** Equal for two calls exactly when they are identical. */
  id: string;
  /** Shared by the calls of one message, none of which saw another's result. */
  round: string;
};

/** The answer depends on a call that is still running. Ask again when one has finished. */
export type Wait = { kind: 'wait' };
export type Refuse = {
  kind: 'refuse';
  rule: RefusingRule;
  count?: number;
  limit?: number;
  /** How the case has already ended, if that is why. */
  ended?: { status: 'pending_info' | 'needs_human'; missing: string[] };
};
/** The call is identical to an earlier one, whose result it gets. */
export type Replay = { kind: 'replay'; result: unknown };

export const WAIT: Wait = { kind: 'wait' };

export function refuse(rule: RefusingRule, count?: number, limit?: number): Refuse {
  return { kind: 'refuse', rule, count, limit };
}
