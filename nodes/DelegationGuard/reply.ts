/** Reads a specialist's reply out of what n8n gives as its tool's result. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import type { Contract, Json, JsonObject, Language } from '../shared/contract';
import { isFailure, wasHeldBack } from '../shared/n8n/evidence';
import { refusedContract } from '../shared/normalizer';
import { type Doubt, type Evidence, findDoubt } from '../shared/proof';
import { firstCharacters, wholeCharacters } from '../shared/text';
import { isObject, parsed, show } from '../shared/values';
import { whyWoundDown, type WindDownReason } from '../shared/winding';
import type { Reply } from './ledger/delegations';
import { refuse } from './ledger/verdict';
import { refusalContract, say, withLine } from './messages';
import type { Specialist } from './settings';

/** What is known of a specialist's own run. */
export type Observed = {
  /** Its model's last words, where a Model Guard saw them. */
  words?: string;
  /** Whether the token limit stopped its model. */
  isCut: boolean;
  /** Why its Model Guard wound it down, if it did. */
  woundDown: WindDownReason | null;
  evidence?: () => Evidence;
};

export type ToolResult = {
  /** The tool's items on AI Agent 3; otherwise its text, or `{error}` if it threw. */
  value: unknown;
  failed: boolean;
  observe: () => Observed;
};

/** Whether an answer was held against the specialist's run, and how that went. */
export type Proof = 'held' | 'doubted' | 'not checked' | null;

export type Doubted = Doubt | { reason: 'left_unhandled'; subject: string };

function itemsIn(text: string): unknown {
  try {
    const items: unknown = JSON.parse(text);
    // Text that JSON.stringify did not write could lose a long number or a repeated key.
    const isWritten = [0, 2].some((indent) => JSON.stringify(items, null, indent) === text);
    return isWritten && Array.isArray(items) ? items : text;
  } catch {
    return text;
  }
}

/** Takes n8n's own wrapping off, so that only real repairs are reported. */
export function unwrap(value: unknown): unknown {
  const items = typeof value === 'string' && value.startsWith('[') ? itemsIn(value) : value;
  if (!Array.isArray(items) || items.length !== 1) return value;
  const item: unknown = items[0];
  const [key, ...others] = isObject(item) ? Object.keys(item) : [];
  const isWrapper = isObject(item) && !others.length && ['output', 'response'].includes(key);
  return isWrapper ? item[key] : item;
}

/** An agent's `output`, or else the whole reply. */
export function answerIn(value: unknown): unknown {
  const reply = unwrap(value);
  return isObject(reply) && 'output' in reply ? reply.output : reply;
}

/** A step of Think, which only repeats the model's own words. */
function isEcho({ action }: JsonObject): boolean {
  return isObject(action) && typeof action.tool === 'string' && /(^|_)think\d*$/i.test(action.tool);
}

/** What a sub-workflow shows of its run if its agent has Return Intermediate Steps on. */
function evidenceInSteps(reply: unknown): Evidence | undefined {
  if (!isObject(reply) || !Array.isArray(reply.intermediateSteps)) return undefined;
  const calls = reply.intermediateSteps
    .filter(isObject)
    .filter((step) => !isEcho(step))
    .map(({ action, observation }) => {
      const text = typeof observation === 'string' ? observation : JSON.stringify(observation);
      const tool = isObject(action) && typeof action.tool === 'string' ? action.tool : '';
      // Under AI Agent 2, a node that fails as a tool gives an empty text.
      return { tool, text, failed: text === '' || isFailure(parsed(text) ?? text) };
    });
  return { hasTools: true, given: '', calls: calls.filter((call) => !wasHeldBack(call)) };
}

/** What the Outcome at the end of a sub-workflow says that a person must see to. */
function unfinishedIn(reply: unknown): Doubted | null {
  const { ok, unhandled } =
    isObject(reply) && isObject(reply.hardwall) ? reply.hardwall : { ok: true, unhandled: [] };
  if (ok !== false || !Array.isArray(unhandled)) return null;
  const summaries = unhandled.filter(isObject).map(({ summary }) => summary);
  return { reason: 'left_unhandled', subject: show(summaries, max_raw_characters.value) };
}

/** The refusal keeps all that the specialist said, since part of it may be of use to a person. */
function keeping(words: unknown, refusal: Contract): Contract {
  const text = typeof words === 'string' ? words : JSON.stringify(words);
  const raw = wholeCharacters(firstCharacters(text, max_raw_characters.value));
  return { ...refusal, hardwall: { ...refusal.hardwall, raw, text } as Contract['hardwall'] };
}

function contractIn(reply: unknown, { read, required }: Specialist): Contract | null {
  const contract = read(reply);
  if (required || !contract?.hardwall.ok || !isObject(reply) || 'status' in reply) return contract;
  // Without the guard, the orchestrator would see the fields beside an agent's output.
  const { output, ...others } = reply;
  return output === undefined ? contract : { ...others, ...contract };
}

/** What the orchestrator is to be told. `task` is all that it wrote in its call. */
export function readReply(
  { value, failed, observe }: ToolResult,
  specialist: Specialist,
  { tool, task, language }: { tool: string; task: string; language: Language },
): Reply & { proof: Proof; doubt?: Doubted } {
  const observed = observe();
  const words = observed.words ?? answerIn(value);
  if (observed.woundDown && !failed) {
    const subject = whyWoundDown(observed.woundDown, language);
    return {
      contract: keeping(words, refusalContract(refuse('wound_down'), { tool, subject }, language)),
      proof: null,
    };
  }
  if (observed.isCut && !failed) {
    const cut = refusedContract(
      { ok: false, reason: 'truncated', violations: [], raw: '' },
      language,
    );
    return { contract: keeping(words, cut), proof: null };
  }
  // No items at all, as opposed to an answer that is an empty list.
  const reply = Array.isArray(value) && !value.length ? null : unwrap(value);
  const contract = contractIn(reply, specialist);
  if (contract && contract.status !== 'resolved') return { contract, proof: null };

  const evidence = observed.evidence?.() ?? evidenceInSteps(reply);
  const data: Json = contract?.data ?? {};
  const doubt =
    unfinishedIn(reply) ??
    (evidence && findDoubt(data, { ...evidence, given: `${task}\n${evidence.given}` }, specialist));
  if (!doubt) {
    const proof = evidence ? 'held' : 'not checked';
    return contract ? { contract, proof } : { passed: value, proof };
  }
  const about = { tool, subject: doubt.subject };
  if (contract) {
    const refusal = refusalContract(refuse(doubt.reason), about, language);
    return { contract: keeping(answerIn(value), refusal), proof: 'doubted', doubt };
  }
  // An answer that is not the contract has no data, so no id of its can be in doubt.
  const line = say(doubt.reason as Exclude<Doubted['reason'], 'unproven_id'>, language, about);
  return { passed: withLine(value, 'warning', line), proof: 'doubted', doubt };
}
