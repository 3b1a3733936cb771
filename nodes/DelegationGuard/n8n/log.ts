/** Writes a decision into the execution. docs/delegation-guard.md fixes the format. */

import type { IDataObject, INodeExecutionData, NodeExecutionHint } from 'n8n-workflow';

import type { Outcome, Settings, Turn } from '../referee';
import type { Route } from '../route';

export type Entry = ReturnType<typeof logEntry>;

export function logEntry(
  { mode, limits }: Settings,
  turn: Turn,
  { tool, node }: Route,
  run: number | null,
  { result, ...outcome }: Outcome,
) {
  return { format: 1, mode, turn: turn.first, tool, node, run, ...outcome, limits, result };
}

/** AI Agent 3 sends the model the whole first output, so the entry travels on a second. */
export function logOutputs(entry: Entry, items?: INodeExecutionData[]): INodeExecutionData[][] {
  return [items ?? [{ json: entry.result as IDataObject }], [{ json: entry as IDataObject }]];
}

/** The banner over the run in the editor. It is rendered as HTML, so it quotes no model. */
export function logHint(entry: Entry): NodeExecutionHint {
  const { decision, rule, attempt, counts, limits } = entry;
  const facts = [decision[0].toUpperCase() + decision.slice(1) + (rule ? ` by rule ${rule}` : '')];
  if ('maxCalls' in limits) {
    facts.push(`${counts.calls} of ${limits.maxCalls} calls`);
  } else {
    if (attempt) facts.push(`attempt ${attempt} of ${limits.maxAttemptsPerTopic}`);
    facts.push(`${counts.delegations} of ${limits.maxDelegations} delegations`);
    facts.push(`${counts.outOfScope} of ${limits.maxOutOfScope} out of scope`);
    if (rule === 'unusable_reply' && !entry.taskArgument) {
      facts.push(
        'the specialist was not sent the contract, as no argument was known to be its task',
      );
    }
  }
  const type = decision === 'refused' ? 'warning' : 'info';
  return { message: facts.join(' · '), type, location: 'outputPane' };
}
