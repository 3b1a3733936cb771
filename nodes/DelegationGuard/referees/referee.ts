/** A referee applies a mode's ledger to one call: the same decisions however n8n delivers it. */

import { guard_rules } from '../../../schemas/tables/guard.json';
import type { JsonObject } from '../../shared/contract';
import type * as calls from '../ledger/calls';
import type * as delegations from '../ledger/delegations';
import type { Rule, Wait } from '../ledger/verdict';
import type { Doubted, Proof, ToolResult } from '../reply';

/** One run of an agent on one item. `first` is the index of the guard's first run in it. */
export type Turn = {
  first: number;
  delegations?: delegations.Ledger;
  calls?: calls.Ledger;
  /** The agent's latest message: its number in the turn, and whether a rule refused one of its calls. */
  latest?: { round: string; number: number; wasRefused: boolean };
};

/** The calls to Run Once tools for one customer message. A running one has no result yet. */
export type RunsOnce = Record<string, { result?: unknown }>;

export type Arrival = {
  /** The arguments as the model wrote them. */
  args: JsonObject;
  round: string;
  otherCalls: number;
  /** Why the tool would not accept the arguments. */
  fault?: string;
};

/** What the log says of a call. */
export type Ruling = {
  contract: 'optional' | 'required' | null;
  topic: string | null;
  case: number | null;
  attempt: number | null;
  taskArgument: string | null;
  proof: Proof;
  doubt: Doubted | null;
  decision: string;
  rule: Rule | null;
  counts: Record<string, number>;
  result: unknown;
};

/** Permission to run a tool. It is plain JSON, because n8n may pause before the tool returns. */
export type Ticket = {
  admission: delegations.Admission | calls.Admission;
  taskArgument?: string | null;
  /** All that the model wrote for the specialist. */
  task?: string;
  /** The call's key in `RunsOnce`. */
  once?: string;
};
export type Step =
  Wait | { kind: 'answer'; ruling: Ruling } | { kind: 'run'; args: JsonObject; ticket: Ticket };

export type Referee = {
  begin(arrival: Arrival): Step;
  finish(ticket: Ticket, result: ToolResult): Ruling;
};

export const UNPLACED = {
  topic: null,
  case: null,
  attempt: null,
  taskArgument: null,
  proof: null,
  doubt: null,
};

export function byRule(rule: Rule) {
  return { decision: guard_rules.value[rule].decision, rule };
}
