/** The ledger of one turn in Specialists mode. It is plain JSON, so n8n can store it. */

import type { Contract, Language, Status } from '../../shared/contract';
import { refusalContract, say } from '../messages';
import { findCase, historyOf, rejectionsOf, topicOf } from './cases';
import { type Identifier, newIdentifiers } from './identifiers';
import { type Call, type Refuse, refuse, type Replay, WAIT, type Wait } from './verdict';

/** The reasons for which a refused reply counts as a failure. A fault of form does not. */
const FAILURES = ['agent_error', 'max_iterations', 'truncated', 'wound_down'];

export type Limits = { maxAttemptsPerTopic: number; maxDelegations: number; maxOutOfScope: number };
type Settings = Limits & { language: Language };

export type Request = Call & {
  /** Equal for the same words sent to two specialists. */
  wording: string;
  topic: string | null;
  identifiers: Identifier[];
  /** Whether this specialist must answer with the contract. */
  required: boolean;
  /** How many calls the agent's earlier messages made to tools that are not behind this guard. */
  otherCalls: number;
};

/** What a specialist gave: the contract, or an answer of its own that goes on as it is. */
export type Reply = { contract: Contract } | { passed: unknown };

type Ending = {
  status: Status | 'passed';
  /** `out_of_scope`, or one of `FAILURES`. */
  failure: string | null;
  summary: string;
  missing: string[];
  /** What the orchestrator was told. */
  result: unknown;
};
export type Delegation = Omit<Request, 'topic'> & {
  /** An index into `topics`. */
  case: number;
  ending: Ending | null;
  /** Whether the agent has started over since it was given the result. */
  forgotten?: boolean;
};

/** `topics` has the topic of each case. Several cases may share one. */
export type Ledger = { topics: string[]; delegations: Delegation[] };

export type Rejection = { tool: string; summary: string };
export type Place = { case: number | null; topic: string | null };
export type Admission = Place & {
  kind: 'run';
  index: number;
  attempt: number;
  previous: Rejection | null;
};
export type Verdict = Wait | Admission | ((Refuse | Replay) & Place);

export function newLedger(): Ledger {
  return { topics: [], delegations: [] };
}

export function failuresIn({ delegations }: Ledger): number {
  return delegations.filter(({ ending }) => ending?.failure).length;
}

function isAnswer({ ending }: Delegation): boolean {
  return ending?.status === 'resolved' || ending?.status === 'passed';
}

function isDeadEnd({ ending }: Delegation): boolean {
  return ending?.status === 'pending_info' || ending?.status === 'needs_human';
}

/** An error may be a provider's bad moment, which one more try gets past. */
function mayRetry(ledger: Ledger, failed: Delegation): boolean {
  const errors = historyOf(ledger, failed.case).filter(
    ({ tool, ending }) => tool === failed.tool && ending?.failure === 'agent_error',
  );
  return !failed.required && errors.length === 1 && errors[0] === failed;
}

/** An identical call gets the earlier result only if nothing can have changed that result. */
function replayOf(ledger: Ledger, request: Request): Wait | Replay | undefined {
  const forgotten = ledger.delegations.find((sent) => sent.id === request.id && sent.forgotten);
  if (forgotten?.ending) {
    forgotten.forgotten = false;
    return { kind: 'replay', result: forgotten.ending.result };
  }
  const last = ledger.delegations.at(-1);
  if (last?.id !== request.id || last.otherCalls !== request.otherCalls) return undefined;
  if (!last.ending) return WAIT;
  const isRepeat = last.round !== request.round;
  if (isRepeat && (last.ending.status === 'out_of_scope' || mayRetry(ledger, last))) return;
  return { kind: 'replay', result: last.ending.result };
}

/** Whether the agent may know something that it did not when it made the `earlier` call. */
function hasNews({ delegations }: Ledger, earlier: Delegation, request: Request): boolean {
  const since = delegations.slice(delegations.findIndex(({ round }) => round === earlier.round));
  return (
    since.some(isAnswer) ||
    request.otherCalls !== earlier.otherCalls ||
    newIdentifiers(request.identifiers, earlier.identifiers).length > 0
  );
}

function endedBy(rule: 'topic_closed' | 'nothing_new', { ending }: Delegation): Refuse {
  if (ending?.status !== 'pending_info') return refuse(rule);
  return { ...refuse(rule), ended: { status: 'pending_info', missing: ending.missing } };
}

/** What a case's history has against one more call, if anything. */
function objectionOf(ledger: Ledger, index: number, request: Request, maxAttempts: number) {
  // Two tasks for one specialist in one message are two pieces of work, however they are named.
  const isBeside = ({ tool, round, required }: Delegation) =>
    !required && tool === request.tool && round === request.round;
  const history = historyOf(ledger, index).filter((sent) => !isBeside(sent));
  // Refusing the call would be false if a running one resolves, and starting it would break a
  // limit if that one does not.
  if (history.some(({ ending }) => !ending)) return WAIT;

  const closing = history.find((sent) => sent.required && isDeadEnd(sent));
  if (closing) return endedBy('topic_closed', closing);
  const rejections = rejectionsOf(ledger, index);
  if (rejections.length >= maxAttempts) return refuse('topic_closed');
  if (rejections.some((sent) => sent.tool === request.tool && !isBeside(sent))) {
    return refuse('already_rejected');
  }
  const own = history.findLast(({ tool }) => tool === request.tool);
  const isStuck = own && isDeadEnd(own) && !hasNews(ledger, own, request) && !mayRetry(ledger, own);
  return isStuck ? endedBy('nothing_new', own) : undefined;
}

function limitOf(ledger: Ledger, { maxDelegations, maxOutOfScope }: Limits) {
  const { length } = ledger.delegations;
  if (length >= maxDelegations) return refuse('max_delegations', length, maxDelegations);
  const failures = failuresIn(ledger);
  if (failures >= maxOutOfScope) return refuse('max_out_of_scope', failures, maxOutOfScope);
  const running = ledger.delegations.filter(({ ending }) => !ending).length;
  return failures + running >= maxOutOfScope ? WAIT : undefined;
}

/** Decides on a call. One that may run is counted at once, and must later be given to `settle`. */
export function admit(ledger: Ledger, request: Request, settings: Settings): Verdict {
  const { topics, delegations } = ledger;
  const { maxAttemptsPerTopic, language } = settings;
  const known = findCase(ledger, request, maxAttemptsPerTopic);
  const topic = known === undefined ? topicOf(request) : topics[known];
  const verdict =
    replayOf(ledger, request) ??
    (known === undefined ? undefined : objectionOf(ledger, known, request, maxAttemptsPerTopic)) ??
    limitOf(ledger, settings);
  if (verdict?.kind === 'wait') return verdict;
  if (verdict) return { ...verdict, case: known ?? null, topic: topic || null };

  const index = known ?? topics.length;
  topics[index] = topic || say('untitled_topic', language, { count: index + 1 });
  const rejections = rejectionsOf(ledger, index).filter(({ tool }) => tool !== request.tool);
  const last = rejections.at(-1);
  const { tool, id, round, wording, identifiers, required, otherCalls } = request;
  const call = { tool, id, round, wording, identifiers, required, otherCalls };
  delegations.push({ ...call, case: index, ending: null });
  return {
    kind: 'run',
    index: delegations.length - 1,
    case: index,
    topic: topics[index],
    attempt: rejections.length + 1,
    previous: last?.ending ? { tool: last.tool, summary: last.ending.summary } : null,
  };
}

/** The agent has forgotten every result, so asking again for a rejected call is no loop. */
export function startOver({ delegations }: Ledger): void {
  for (const delegation of delegations) delegation.forgotten = true;
}

function endingOf(reply: Reply): Ending {
  if ('passed' in reply) {
    return { status: 'passed', failure: null, summary: '', missing: [], result: reply.passed };
  }
  const { status, summary, missing, hardwall } = reply.contract;
  const fault = hardwall.ok ? null : hardwall.reason;
  const failure = status === 'out_of_scope' ? status : FAILURES.find((known) => known === fault);
  return { status, failure: failure ?? null, summary, missing, result: reply.contract };
}

/** Records a specialist's reply. Returns a refusal to give in its place, if the case is spent. */
export function settle(
  ledger: Ledger,
  { index, topic }: Admission,
  reply: Reply,
  { maxAttemptsPerTopic: limit, language }: Settings,
): Contract | null {
  const delegation = ledger.delegations[index];
  const ending = (delegation.ending = endingOf(reply));
  const { length } = rejectionsOf(ledger, delegation.case);
  if (ending.status !== 'out_of_scope' || length < limit) return null;
  const about = { tool: delegation.tool, topic };
  const spent = refuse('max_attempts', length, limit);
  return (ending.result = refusalContract(spent, about, language, ending.summary));
}
