/** The ledger of one turn in Specialists mode. It is plain JSON, so n8n can store it. */

import type { Contract, Language } from '../../shared/contract';
import { firstCharacters } from '../../shared/text';
import { refusalContract, say } from '../messages';
import { type Call, type Refuse, refuse, WAIT, type Wait } from './verdict';

const MAX_TOPIC_CHARACTERS = 200;

export type Limits = { maxAttemptsPerTopic: number; maxDelegations: number; maxOutOfScope: number };
type Settings = Limits & { language: Language };

/** Calls that the model made in one message share a `round`: none of them saw another's result. */
export type Request = Call & { wording: string; topic: string | null; round: string };
export type Rejection = { tool: string; summary: string };

type Topic = {
  label: string;
  /** The rejections since the topic was last resolved. */
  failures: number;
  rejectedBy: string[];
  /** The latest rejection, until another specialist takes the topic. */
  previous: (Rejection & { round: string }) | null;
  closedWith: Contract | null;
};
type Delegation = Omit<Request, 'topic'> & {
  topic: number;
  result: Contract | null;
  /** Whether the agent has started over since it was given the result. */
  forgotten?: boolean;
};

export type Ledger = { topics: Topic[]; delegations: Delegation[]; outOfScope: number };

export type Admission = {
  kind: 'run';
  index: number;
  topic: string;
  attempt: number;
  previous: Rejection | null;
};
export type Verdict =
  | Wait
  | Admission
  | (Refuse & { topic: string | null })
  | { kind: 'replay'; rule: 'identical_call' | 'topic_closed'; topic: string; result: Contract };

export function newLedger(): Ledger {
  return { topics: [], delegations: [], outOfScope: 0 };
}

function spelling(label: string): string {
  return label
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
    .trim();
}

/**
 * A topic that the model has just seen rejected: best the one rejected in these very words, even
 * on its last attempt, and else one that this specialist may still take.
 */
function justRejected({ topics, delegations }: Ledger, { tool, wording, round }: Request) {
  const lastSeen = delegations.findLast((delegation) => delegation.round !== round)?.round;
  const forwarded = delegations.find(
    (sent) =>
      sent.round === lastSeen &&
      sent.wording === wording &&
      topics[sent.topic].rejectedBy.includes(sent.tool) &&
      topics[sent.topic].failures > 0,
  );
  if (forwarded) return topics[forwarded.topic];
  const bounced = topics.filter(({ previous }) => previous && previous.round === lastSeen);
  return bounced.find(({ rejectedBy }) => !rejectedBy.includes(tool)) ?? bounced.at(0);
}

/** Decides on a call. One that may run is counted at once, and must later be given to `settle`. */
export function admit(ledger: Ledger, request: Request, settings: Settings): Verdict {
  const { topics, delegations, outOfScope } = ledger;
  const { tool, id, wording, round } = request;
  const written = firstCharacters(request.topic?.trim() ?? '', MAX_TOPIC_CHARACTERS);
  const key = spelling(written);
  const twin = delegations.find((delegation) => delegation.id === id);
  let topic: Topic | undefined;
  if (twin) topic = topics[twin.topic];
  else if (key) topic = topics.find(({ label }) => spelling(label) === key);
  else topic = justRejected(ledger, request);

  // A call waits where a running one could change its verdict. Refusing it would be false if
  // that one resolves; starting it would break a limit if it does not.
  const running = delegations.filter(({ result }) => !result);
  if (topic) {
    const { label, closedWith, failures } = topic;
    if (
      twin?.result &&
      (twin.result.status === 'resolved' || twin.round === round || twin.forgotten)
    ) {
      twin.forgotten = false;
      return { kind: 'replay', rule: 'identical_call', topic: label, result: twin.result };
    }
    if (running.some((delegation) => topics[delegation.topic] === topic)) return WAIT;
    if (closedWith)
      return { kind: 'replay', rule: 'topic_closed', topic: label, result: closedWith };
    if (topic.rejectedBy.includes(tool)) {
      return {
        ...refuse('already_rejected', failures, settings.maxAttemptsPerTopic),
        topic: label,
      };
    }
  }
  const about = { topic: topic?.label ?? (key ? written : null) };
  if (delegations.length >= settings.maxDelegations) {
    return { ...refuse('max_delegations', delegations.length, settings.maxDelegations), ...about };
  }
  if (outOfScope >= settings.maxOutOfScope) {
    return { ...refuse('max_out_of_scope', outOfScope, settings.maxOutOfScope), ...about };
  }
  if (outOfScope + running.length >= settings.maxOutOfScope) return WAIT;

  if (!topic) {
    const untitled = say('untitled_topic', settings.language, { count: topics.length + 1 });
    const label = about.topic ?? untitled;
    topic = { label, failures: 0, rejectedBy: [], previous: null, closedWith: null };
    topics.push(topic);
  }
  const { label, failures, previous } = topic;
  topic.previous = null;
  delegations.push({ tool, id, wording, round, topic: topics.indexOf(topic), result: null });
  return {
    kind: 'run',
    index: delegations.length - 1,
    topic: label,
    attempt: failures + 1,
    previous,
  };
}

/** The agent has forgotten every result, so asking again for a rejected call is no loop. */
export function startOver({ delegations }: Ledger): void {
  for (const delegation of delegations) delegation.forgotten = true;
}

/** Records a specialist's reply, and returns what the orchestrator is to be told. */
export function settle(
  ledger: Ledger,
  { index }: Admission,
  reply: Contract,
  { maxAttemptsPerTopic, language }: Settings,
): Contract {
  const delegation = ledger.delegations[index];
  const { tool, round } = delegation;
  const topic = ledger.topics[delegation.topic];
  let result = reply;
  if (reply.status === 'out_of_scope') {
    ledger.outOfScope++;
    topic.failures++;
    topic.rejectedBy.push(tool);
    if (topic.failures >= maxAttemptsPerTopic) {
      const spent = refuse('max_attempts', topic.failures, maxAttemptsPerTopic);
      result = refusalContract(spent, { tool, topic: topic.label }, language, reply.summary);
    }
  }
  if (result.status === 'resolved') topic.failures = 0;
  else if (result.status === 'out_of_scope')
    topic.previous = { tool, summary: reply.summary, round };
  else topic.closedWith = result;
  delegation.result = result;
  return result;
}
