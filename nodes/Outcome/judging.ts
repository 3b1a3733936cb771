/** Works out what a turn left undone, from the guards' logs and never from the agent's words. */

import { model_guard_texts } from '../../schemas/tables/model_guard.json';
import { guard_texts } from '../../schemas/tables/guard.json';
import type { ToolCallEntry } from '../DelegationGuard/n8n/log';
import type { Spent } from '../ModelGuard/budget';
import type { ModelCallEntry } from '../ModelGuard/n8n/log';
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
export type LoggedTurn = {
  agent: string;
  /** How the agent's own run failed, if it did. */
  failure: { reason: string; summary: string } | null;
  delegations: (ToolCallEntry & { guard: string })[];
  modelCalls: ModelCallEntry[];
};

type Call = LoggedTurn['delegations'][0];

function statusOf({ decision, mode, result, doubt }: Call): Status | 'answered' {
  if (doubt) return 'needs_human';
  if (decision === 'passed' || (mode === 'plainTools' && decision === 'allowed')) return 'answered';
  // A call with invalid arguments gets an error in place of a contract.
  const { status = 'needs_human' } = result as Partial<Contract>;
  return status === 'resolved' ? 'answered' : status;
}

function isUntitled({ topic }: Call): boolean {
  const labels = Object.values(guard_texts.value.untitled_topic);
  return labels.includes(topic?.replace(/\d+$/, '{count}') ?? '');
}

function isSameCase(one: Call, other: Call): boolean {
  if (one.guard !== other.guard || one.turn !== other.turn) return false;
  if (one.case !== null) return one.case === other.case;
  return one.tool === other.tool && (one.topic === null || one.topic === other.topic);
}

/**
 * Whether another call took this one's work on, so that only the other's ending counts. Models use
 * one topic for everything, so a shared case alone does not show that.
 */
function isTakenOver(call: Call, other: Call): boolean {
  if (other === call || other.run === null || other.round < call.round) return false;
  const status = statusOf(call);
  if (status === 'out_of_scope') {
    return (
      isSameCase(call, other) &&
      (other.round > call.round || statusOf(other) !== 'out_of_scope' || other.rule !== null)
    );
  }
  if (other.round === call.round) return false;
  if (call.mode === 'plainTools') {
    // The agent may get round a failed tool with another. What a limit kept back stays undone.
    if (call.doubt) return other.guard === call.guard && other.turn === call.turn;
    return (
      isSameCase(call, other) && ['invalid_arguments', 'max_same_results'].includes(call.rule ?? '')
    );
  }
  if (call.run === null) return isSameCase(call, other);
  // A specialist that asked for a person gets one.
  const isEscalation =
    status === 'needs_human' && (call.rule === null ? !call.doubt : call.rule === 'max_attempts');
  if (isEscalation || other.tool !== call.tool) return false;
  // A call with no topic opens a new case, even when it brings what the specialist asked for.
  const isReply =
    status === 'pending_info' &&
    other.guard === call.guard &&
    other.turn === call.turn &&
    isUntitled(call) &&
    isUntitled(other);
  return isReply || isSameCase(call, other);
}

function unhandledOf(call: Call, language: Language): Unhandled {
  const { topic, tool, node, rule, doubt, decision, result } = call;
  const about = { topic, specialist: node, status: statusOf(call) as Status };
  if (doubt && decision !== 'refused') {
    const words = (
      decision === 'passed' ? guard_texts.value[doubt.reason as 'tool_failed'] : TEXTS.tool_failed
    )[language];
    return {
      ...about,
      reason: doubt.reason,
      summary: fill(words, { tool, subject: doubt.subject }),
      missing: [],
    };
  }
  const {
    summary,
    error,
    missing = [],
    hardwall,
  } = result as Partial<Contract> & { error?: string };
  const reason = hardwall && !hardwall.ok ? hardwall.reason : rule;
  return { ...about, reason, summary: summary ?? error ?? '', missing };
}

/** The calls that brought no answer, and whose work no other call took over. */
function openCalls(delegations: Call[]): Call[] {
  const open: Call[] = [];
  for (const call of delegations) {
    if (call.decision === 'replayed' || statusOf(call) === 'answered') continue;
    // A refusal to go on with a case that is already listed adds nothing.
    const isRepeat =
      call.run === null &&
      open.some(
        (earlier) =>
          isSameCase(earlier, call) && (earlier.run !== null || earlier.rule === call.rule),
      );
    if (!isRepeat && !delegations.some((other) => isTakenOver(call, other))) open.push(call);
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
function ownEnding(
  { agent, failure, modelCalls }: LoggedTurn,
  language: Language,
): Unhandled | null {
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
function unreportedSpecialists(
  { agent, modelCalls, delegations }: LoggedTurn,
  language: Language,
): Unhandled[] {
  const stopped = (modelCalls.at(-1)?.woundDown ?? []).filter(({ reported }) => !reported);
  const lastCalls = new Map(modelCalls.map((call) => [call.agent, call]));
  const known = [agent, ...delegations.map(({ node }) => node), ...stopped.map((one) => one.agent)];
  const failed = [...lastCalls.values()].filter(
    (call) => !known.includes(call.agent) && ['error', 'token_limit'].includes(call.stop),
  );
  return [
    ...stopped.map((one) => woundDown(one.agent, one.reason, language)),
    ...failed.map(({ agent: name, stop }) =>
      stop === 'error'
        ? stoppedAgent(name, 'agent_error', fill(TEXTS.tool_failed[language], { tool: name }))
        : stoppedAgent(name, 'truncated', TEXTS.cut_answer[language]),
    ),
  ];
}

/** A call whose item is not known may be another customer's, so none of its words are given. */
function unhandledCalls({ delegations }: LoggedTurn, language: Language): Unhandled[] {
  return openCalls(delegations).flatMap((call) => {
    if (call.top.item !== null) return unhandledOf(call, language);
    return statusOf(call) === 'pending_info'
      ? []
      : stoppedAgent(call.node, 'unknown_item', TEXTS.unknown_item[language]);
  });
}

function totalOf(turns: LoggedTurn[]): Spent | null {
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

export function judgeTurns(turns: LoggedTurn[], language: Language) {
  const endings = turns.flatMap((turn) => ownEnding(turn, language) ?? []);
  const unhandled = [
    ...turns.flatMap((turn) => [
      ...unhandledCalls(turn, language),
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
