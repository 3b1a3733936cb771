/** The ledger of one turn in Plain Tools mode. It is plain JSON, so n8n can store it. */

import { sameResults } from '../../shared/repeats';
import { type Call, type Refuse, refuse, type Replay, WAIT, type Wait } from './verdict';

export type Limits = {
  maxCalls: number;
  maxCallsPerTool: number;
  maxSameResults: number;
  maxRetries: number;
};

/** `result` is kept only while its message lasts, since no later call is answered with it. */
export type Ending = { failed: boolean; digest: string; result?: unknown };
export type Ledger = (Call & { ending: Ending | null })[];
export type Admission = { kind: 'run'; index: number; attempt: number };

export function callsTo(ledger: Ledger, tool: string): number {
  return ledger.filter((call) => call.tool === tool).length;
}

/** Decides on a call. One that may run is counted at once, and must later be given to `settle`. */
export function admit(
  ledger: Ledger,
  call: Call,
  limits: Limits,
): Wait | Replay | Refuse | Admission {
  const twins = ledger.filter(({ id }) => id === call.id);
  const last = twins.at(-1);
  if (last && !last.ending) return WAIT;
  if (last?.round === call.round) return { kind: 'replay', result: last.ending?.result };
  return limitOf(ledger, call, limits) ?? enter(ledger, call, twins.length + 1);
}

function limitOf(ledger: Ledger, { tool, id }: Call, limits: Limits): Refuse | undefined {
  const { maxCalls, maxCallsPerTool, maxSameResults, maxRetries } = limits;
  if (ledger.length >= maxCalls) return refuse('max_calls', ledger.length, maxCalls);
  const toolCalls = callsTo(ledger, tool);
  if (toolCalls >= maxCallsPerTool) return refuse('max_calls_per_tool', toolCalls, maxCallsPerTool);
  const twins = ledger.filter((call) => call.id === id);
  const retries = twins.length - 2 - twins.findLastIndex(({ ending }) => !ending?.failed);
  if (retries >= maxRetries) return refuse('max_retries', retries, maxRetries);
  const repeats = sameResults(ledger, id);
  return repeats >= maxSameResults
    ? refuse('max_same_results', repeats, maxSameResults)
    : undefined;
}

function enter(ledger: Ledger, call: Call, attempt: number): Admission {
  for (const { round, ending } of ledger) if (ending && round !== call.round) delete ending.result;
  ledger.push({ ...call, ending: null });
  return { kind: 'run', index: ledger.length - 1, attempt };
}

export function settle(ledger: Ledger, { index }: Admission, ending: Ending): void {
  ledger[index].ending = ending;
}

/** A call whose result the agent has forgotten is no twin of a later one. */
export function startOver(ledger: Ledger): void {
  for (const call of ledger) call.id = '';
}
