/** Works out what a turn left undone, from the guards' logs and never from the agent's words. */

import { model_guard_texts } from '../../schemas/tables/model_guard.json';
import { guard_rules } from '../../schemas/tables/guard.json';
import type { Entry as Delegation } from '../DelegationGuard/n8n/log';
import type { Spent } from '../ModelGuard/budget';
import type { Entry as ModelCall } from '../ModelGuard/n8n/log';
import type { Contract, Language, Status } from '../shared/contract';
import { fill } from '../shared/text';
import { whyWoundDown, type WindDownReason } from '../shared/winding';

const TEXTS = model_guard_texts.value;

export type Unhandled = {
  topic: string | null;
  specialist: string;
  status: Status;
  reason: string | null;
  summary: string;
  missing: string[];
};

/** One turn of the top agent, and what all the guards under it logged, each in the order of its calls. */
export type Turn = {
  agent: string;
  /** How the agent's own run failed, if it did. */
  failure: { reason: string; summary: string } | null;
  delegations: (Delegation & { guard: string })[];
  modelCalls: ModelCall[];
};

function isAnswered({ decision, mode, result }: Delegation): boolean {
  if (decision === 'replayed' || decision === 'refused') return false;
  return (
    decision === 'passed' || mode === 'plainTools' || (result as Contract).status === 'resolved'
  );
}

/** A specialist that says `needs_human` or `pending_info` itself knows what another cannot. */
function isSpecialistsOwn({ rule, result }: Delegation): boolean {
  return rule === null && (result as Contract).status !== 'out_of_scope';
}

function isSameWork(open: Turn['delegations'][0], later: Turn['delegations'][0]): boolean {
  if (open.guard !== later.guard || open.turn !== later.turn) return false;
  return open.case === null
    ? open.tool === later.tool &&
        (open.mode === 'plainTools' || open.topic === null || open.topic === later.topic)
    : open.case === later.case;
}

function unhandledOf({ topic, node, rule, result }: Delegation): Unhandled {
  // A call with invalid arguments gets an error in place of a contract.
  const {
    status = 'needs_human',
    summary,
    error,
    missing = [],
    hardwall,
  } = result as Partial<Contract> & { error?: string };
  const reason = hardwall && !hardwall.ok ? hardwall.reason : rule;
  return { topic, specialist: node, status, reason, summary: summary ?? error ?? '', missing };
}

/** The calls that brought no answer, and that no later call made up for. */
function openDelegations(delegations: Turn['delegations']): Delegation[] {
  let open: Turn['delegations'] = [];
  for (const call of delegations) {
    if (call.decision === 'replayed') continue;
    const isRepeat = call.run === null && call.rule !== null && guard_rules.value[call.rule].final;
    if (
      isRepeat &&
      open.some((earlier) => isSameWork(earlier, call) && earlier.rule !== 'invalid_arguments')
    )
      continue;
    open = open.filter(
      (earlier) =>
        !isSameWork(earlier, call) ||
        (isSpecialistsOwn(earlier) && (earlier.tool !== call.tool || call.run === null)),
    );
    if (!isAnswered(call)) open.push(call);
  }
  return open;
}

function stoppedAgent(specialist: string, reason: string, summary: string): Unhandled {
  return { topic: null, specialist, status: 'needs_human', reason, summary, missing: [] };
}

function woundDown(agent: string, reason: WindDownReason, language: Language): Unhandled {
  const cause = whyWoundDown(reason, language);
  return stoppedAgent(agent, reason, fill(TEXTS.was_wound_down[language], { agent, cause }));
}

/** How the top agent's own work ended, unless in an answer. */
function ownEnding({ agent, failure, modelCalls }: Turn, language: Language): Unhandled | null {
  const last = modelCalls.findLast((call) => call.agent === agent);
  const wasWoundDown = last?.purpose === 'wind_down' || last?.purpose === 'fallback';
  if (wasWoundDown && last.reason) return woundDown(agent, last.reason, language);
  // A Model Guard has already told a call written as text from an answer that shows one.
  if (failure && !(last && failure.reason === 'tool_call'))
    return stoppedAgent(agent, failure.reason, failure.summary);
  return last?.stop === 'token_limit'
    ? stoppedAgent(agent, 'truncated', TEXTS.cut_answer[language])
    : null;
}

/** A Delegation Guard reports its own specialists, and knows whether another made up for one. */
function unreportedSpecialists({ modelCalls }: Turn, language: Language): Unhandled[] {
  const stopped = modelCalls.at(-1)?.woundDown ?? [];
  return stopped
    .filter(({ reported }) => !reported)
    .map(({ agent, reason }) => woundDown(agent, reason, language));
}

function totalOf(turns: Turn[]): Spent | null {
  const [first = null, ...others] = turns.flatMap(
    ({ modelCalls }) => modelCalls.at(-1)?.spent ?? [],
  );
  return others.reduce<Spent | null>((total, spent) => total && added(total, spent), first);
}

function added(one: Spent, other: Spent): Spent {
  return {
    modelCalls: one.modelCalls + other.modelCalls,
    inputTokens: one.inputTokens + other.inputTokens,
    outputTokens: one.outputTokens + other.outputTokens,
    exact: one.exact && other.exact,
    cost: one.cost === null || other.cost === null ? null : one.cost + other.cost,
    costIsGuessed: one.costIsGuessed || other.costIsGuessed,
    seconds: one.seconds + other.seconds,
  };
}

export function judgeTurns(turns: Turn[], language: Language) {
  const endings = turns.flatMap((turn) => ownEnding(turn, language) ?? []);
  const unhandled = [
    ...turns.flatMap((turn) => [
      ...openDelegations(turn.delegations).map(unhandledOf),
      ...unreportedSpecialists(turn, language),
    ]),
    ...endings,
  ];
  const ok = unhandled.every(({ status }) => status === 'pending_info');
  const missing = [...new Set(unhandled.flatMap((one) => one.missing))].join(', ');
  const sentences = [
    ...(ok ? [] : [TEXTS.needs_attention[language]]),
    ...(missing ? [fill(TEXTS.needs_information[language], { missing })] : []),
  ];
  const endedBy = endings.at(0)?.reason ?? 'answer';
  return { ok, endedBy, unhandled, usage: totalOf(turns), message: sentences.join(' ') };
}
