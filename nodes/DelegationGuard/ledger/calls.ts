/** The ledger of one turn in Plain Tools mode. It is plain JSON, so n8n can store it. */

import { type Call, type Refuse, refuse, WAIT, type Wait } from './verdict';

export type Limits = {
  maxCalls: number;
  maxCallsPerTool: number;
  maxSameResults: number;
  maxRetries: number;
};

/** `result` is a digest, since a plain tool's result is compared but never sent again. */
export type Ending = { failed: boolean; result: string };
export type Ledger = (Call & { ending: Ending | null })[];
export type Admission = { kind: 'run'; index: number; attempt: number };

export function callsTo(ledger: Ledger, tool: string): number {
  return ledger.filter((call) => call.tool === tool).length;
}

/** Decides on a call. One that may run is counted at once, and must later be given to `settle`. */
export function admit(ledger: Ledger, call: Call, limits: Limits): Wait | Refuse | Admission {
  const { maxCalls, maxCallsPerTool, maxSameResults, maxRetries } = limits;
  if (ledger.length >= maxCalls) return refuse('max_calls', ledger.length, maxCalls);
  const toolCalls = callsTo(ledger, call.tool);
  if (toolCalls >= maxCallsPerTool) return refuse('max_calls_per_tool', toolCalls, maxCallsPerTool);

  const twins = ledger.filter(({ id }) => id === call.id);
  const timesSeen = new Map<string, number>();
  let failures = 0;
  for (const { ending } of twins) {
    if (!ending) return WAIT;
    failures = ending.failed ? failures + 1 : 0;
    if (!ending.failed) timesSeen.set(ending.result, (timesSeen.get(ending.result) ?? 0) + 1);
  }
  if (failures > maxRetries) return refuse('max_retries', failures - 1, maxRetries);
  const repeats = Math.max(0, ...timesSeen.values());
  if (repeats >= maxSameResults) return refuse('max_same_results', repeats, maxSameResults);

  ledger.push({ ...call, ending: null });
  return { kind: 'run', index: ledger.length - 1, attempt: twins.length + 1 };
}

export function settle(ledger: Ledger, { index }: Admission, ending: Ending): void {
  ledger[index].ending = ending;
}

/** A call whose result the agent has forgotten is no twin of a later one. */
export function startOver(ledger: Ledger): void {
  for (const call of ledger) call.id = '';
}
