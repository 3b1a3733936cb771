/** Applies a mode's ledger to one call: the same decisions however n8n delivers the call. */

import { guard_rules } from '../../schemas/tables/guard.json';
import type { Contract, JsonObject, Language } from '../shared/contract';
import * as calls from './ledger/calls';
import * as delegations from './ledger/delegations';
import type { Rule, Wait } from './ledger/verdict';
import { refusalContract } from './messages';
import { type Reply, unwrap } from './reply';
import { digest, identify, type Route, takeTopic, wordingOf } from './route';
import { briefTask, findTaskArgument } from './task';

export type Specialist = {
  dataSchema?: unknown;
  taskArgument?: string;
  normalize: (reply: unknown) => Contract;
};
type SpecialistsSettings = {
  mode: 'specialists';
  language: Language;
  limits: delegations.Limits;
  specialist: (route: Route) => Specialist;
};
type PlainSettings = { mode: 'plainTools'; language: Language; limits: calls.Limits };
export type Settings = SpecialistsSettings | PlainSettings;

/** One run of an agent on one item. `first` is the index of the guard's first run in it. */
export type Turn = { first: number; delegations?: delegations.Ledger; calls?: calls.Ledger };

export type Outcome = {
  topic: string | null;
  attempt: number | null;
  taskArgument: string | null;
  decision: string;
  rule: Rule | null;
  counts: Record<string, number>;
  result: unknown;
};

/** Permission to run a tool. It is plain JSON, because n8n may pause before the tool returns. */
export type Ticket = {
  admission: delegations.Admission | calls.Admission;
  taskArgument: string | null;
};
export type Step =
  Wait | { kind: 'answer'; outcome: Outcome } | { kind: 'run'; args: JsonObject; ticket: Ticket };

export type Referee = {
  begin(args: JsonObject, round: string): Step;
  finish(ticket: Ticket, reply: Reply): Outcome;
};

const NOTHING_RAN = { attempt: null, taskArgument: null };

function byRule(rule: Rule) {
  return { decision: guard_rules.value[rule].decision, rule };
}

function judgeReply({ hardwall }: Contract) {
  if (!hardwall.ok) return byRule('unusable_reply');
  return { decision: hardwall.repairs.length ? 'repaired' : 'allowed', rule: null };
}

function specialistReferee(settings: SpecialistsSettings, turn: Turn, route: Route): Referee {
  const ledger = (turn.delegations ??= delegations.newLedger());
  const rules = { ...settings.limits, language: settings.language };
  const counts = () => ({ delegations: ledger.delegations.length, outOfScope: ledger.outOfScope });
  return {
    begin(written, round) {
      const { topic, args } = takeTopic(route, written);
      const request = { ...identify(route, args), wording: wordingOf(args), topic, round };
      const verdict = delegations.admit(ledger, request, rules);
      if (verdict.kind === 'wait') return verdict;
      if (verdict.kind !== 'run') {
        const { topic, rule } = verdict;
        const result =
          verdict.kind === 'replay'
            ? verdict.result
            : refusalContract(verdict, { tool: route.tool, topic }, rules.language);
        const outcome = { topic, ...NOTHING_RAN, ...byRule(rule), counts: counts(), result };
        return { kind: 'answer', outcome };
      }
      const { dataSchema, taskArgument: chosen } = settings.specialist(route);
      const name = chosen ?? findTaskArgument(route, args);
      const task = name === null ? null : args[name];
      if (name === null || typeof task !== 'string') {
        return { kind: 'run', args, ticket: { admission: verdict, taskArgument: null } };
      }
      // A blank task stays blank, so that a Hard Wall in the specialist can still turn it away.
      const briefed = task.trim() ? briefTask(task, verdict, { ...rules, dataSchema }) : task;
      const ticket = { admission: verdict, taskArgument: name };
      return { kind: 'run', args: { ...args, [name]: briefed }, ticket };
    },
    finish({ taskArgument, ...ticket }, { value }) {
      const admission = ticket.admission as delegations.Admission;
      const reply = settings.specialist(route).normalize(unwrap(value));
      const result = delegations.settle(ledger, admission, reply, rules);
      const decided = result === reply ? judgeReply(reply) : byRule('max_attempts');
      const { topic, attempt } = admission;
      return { topic, attempt, taskArgument, ...decided, counts: counts(), result };
    },
  };
}

function plainReferee({ limits, language }: PlainSettings, turn: Turn, route: Route): Referee {
  const ledger = (turn.calls ??= []);
  const counts = () => ({ calls: ledger.length, toolCalls: calls.callsTo(ledger, route.tool) });
  const plain = { topic: null, ...NOTHING_RAN };
  return {
    begin(args) {
      const verdict = calls.admit(ledger, identify(route, args), limits);
      if (verdict.kind === 'wait') return verdict;
      if (verdict.kind === 'run') {
        return { kind: 'run', args, ticket: { admission: verdict, taskArgument: null } };
      }
      const result = refusalContract(verdict, { tool: route.tool, topic: null }, language);
      const outcome = { ...plain, ...byRule(verdict.rule), counts: counts(), result };
      return { kind: 'answer', outcome };
    },
    finish({ admission }, { value, failed }) {
      calls.settle(ledger, admission, { failed, result: digest(value) });
      const { attempt } = admission;
      return {
        ...plain,
        attempt,
        decision: 'allowed',
        rule: null,
        counts: counts(),
        result: value,
      };
    },
  };
}

/** The agent begins the turn again, and has forgotten every result. The counts stand. */
export function startOver(turn: Turn): void {
  if (turn.delegations) delegations.startOver(turn.delegations);
  if (turn.calls) calls.startOver(turn.calls);
}

export function referee(settings: Settings, turn: Turn, route: Route): Referee {
  return settings.mode === 'specialists'
    ? specialistReferee(settings, turn, route)
    : plainReferee(settings, turn, route);
}
