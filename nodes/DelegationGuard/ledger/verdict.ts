/** What both ledgers are asked, and what they answer. */

import type { guard_rules, guard_summaries } from '../../../schemas/tables/guard.json';

export type Rule = keyof typeof guard_rules.value;
export type LimitRule = keyof typeof guard_summaries.value;

/** `id` is equal for two calls exactly when their tool and arguments are. */
export type Call = { tool: string; id: string };

/** The answer depends on a call that is still running. Ask again when one has finished. */
export type Wait = { kind: 'wait' };
export type Refuse = { kind: 'refuse'; rule: LimitRule; count: number; limit: number };

export const WAIT: Wait = { kind: 'wait' };

export function refuse(rule: LimitRule, count: number, limit: number): Refuse {
  return { kind: 'refuse', rule, count, limit };
}
