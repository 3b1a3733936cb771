/** Writes a decision into the execution. schemas/delegation-log.schema.json fixes the format. */

import type { IDataObject, INodeExecutionData, NodeExecutionHint } from 'n8n-workflow';

import { banner } from '../../shared/n8n/banner';
import type { Context } from '../../shared/n8n/internals';
import { topOf, workOf } from '../../shared/n8n/work';
import { isObject } from '../../shared/values';
import type { Ruling, Turn } from '../referees/referee';
import type { Route } from '../route';
import type { Settings } from '../settings';

export type ToolCallEntry = ReturnType<typeof logEntry>;

export function logEntry(
  context: Context,
  { mode, limits }: Settings,
  turn: Turn,
  { tool, node }: Route,
  run: number | null,
  { result, ...ruling }: Ruling,
) {
  const top = topOf(workOf(context));
  return {
    format: 2,
    mode,
    turn: turn.first,
    round: turn.latest?.number ?? 1,
    top,
    tool,
    node,
    run,
    ...ruling,
    limits,
    result,
  };
}

/** Whether the agent gets just what the tool gave. */
export function isUntouched({ mode, decision, proof }: ToolCallEntry): boolean {
  return (
    (decision === 'passed' && proof !== 'doubted') ||
    (mode === 'plainTools' && decision === 'allowed')
  );
}

/** AI Agent 3 sends the model the whole first output, so the entry travels on a second. */
export function logOutputs(
  entry: ToolCallEntry,
  items?: INodeExecutionData[],
): INodeExecutionData[][] {
  const sent = [entry.result]
    .flat()
    .map((json) => ({ json: isObject(json) ? json : { response: json as string } }));
  return [items ?? sent, [{ json: entry as IDataObject }]];
}

function decisionInWords(entry: ToolCallEntry): string {
  const { decision, rule, attempt, counts, limits } = entry;
  const facts = [decision[0].toUpperCase() + decision.slice(1) + (rule ? ` by rule ${rule}` : '')];
  if ('maxCalls' in limits) {
    facts.push(`${counts.calls} of ${limits.maxCalls} calls`);
  } else {
    if (attempt) facts.push(`attempt ${attempt} of ${limits.maxAttemptsPerTopic}`);
    facts.push(`${counts.delegations} of ${limits.maxDelegations} delegations`);
    facts.push(`${counts.failures} of ${limits.maxOutOfScope} failures`);
    if (entry.proof) facts.push(`proof ${entry.proof}`);
    if (rule === 'unusable_reply' && entry.contract === 'required' && !entry.taskArgument) {
      facts.push(
        'the specialist was not sent the contract, as no argument was known to be its task',
      );
    }
  }
  return facts.join(' · ');
}

/** The banners over a run of the guard in the editor. */
export function logHints(
  entry: ToolCallEntry,
  guardRun: number,
  warnings: string[],
): NodeExecutionHint[] {
  const { node, run, decision } = entry;
  // The editor says that no tool was used unless one has a run of the same number as the guard's.
  const ran = `"${node}" did run. Ignore any note by n8n that no tool was used: it only compares run numbers.`;
  return [
    banner(decisionInWords(entry), decision === 'refused' ? 'warning' : 'info'),
    ...(run === null || run === guardRun ? [] : [banner(ran, 'info')]),
    ...warnings.map((warning) => banner(warning, 'warning')),
  ];
}
