/** Reads what an agent was told and what its tools did, from the runs that n8n has recorded. */

import { type ITaskData, NodeConnectionTypes } from 'n8n-workflow';

import type { Evidence, ToolRun } from '../proof';
import { holdsSomething, isObject } from '../values';
import { type Context, runsOf } from './internals';
import { AI, isApproval, pluggedInto } from './kinds';

const { AiLanguageModel, AiTool } = NodeConnectionTypes;

/** How many runs each model and tool of an agent had before the agent began. */
export type Marks = Record<string, number>;

export function markRuns(context: Context, agent: string): Marks {
  const nodes = [
    ...pluggedInto(context, agent, AiLanguageModel, -1),
    ...pluggedInto(context, agent, AiTool, 2),
  ];
  return Object.fromEntries(nodes.map(({ name }) => [name, runsOf(context, name).length]));
}

/** Workflow and Code tools return their failures as text. */
export function isFailureText(value: unknown): boolean {
  return (
    typeof value === 'string' && /^(There was an error|Error during node execution):/.test(value)
  );
}

/** Whether a tool's result is n8n's report of an error, or a guard's that nothing ran. */
export function isFailure(result: unknown): boolean {
  const [first] = [result].flat();
  if (!isObject(first)) return isFailureText(first);
  const { error, response, hardwall, ...others } = first;
  if (isObject(hardwall) && hardwall.ok === false) return true;
  const hasOnlyError = Object.keys(others).every((key) =>
    ['errorType', 'message', 'details'].includes(key),
  );
  return holdsSomething(error) ? hasOnlyError : response !== undefined && isFailure(response);
}

/** A call that Plain Tools' limits kept from running. It neither failed nor succeeded. */
export function wasHeldBack({ text }: ToolRun): boolean {
  return /"reason\\*":\\*"max_(calls|calls_per_tool|same_results|retries)\\*"/.test(
    text.slice(0, 1000),
  );
}

function toolRunOf(node: string, type: string, { data, error, inputOverride }: ITaskData): ToolRun {
  const [items, log] = data?.[AiTool] ?? [];
  const result = items?.map(({ json }) => json) ?? [];
  // A guard and an MCP node each stand for several tools.
  const named =
    log?.[0]?.json.tool ??
    (/mcp/i.test(type) ? inputOverride?.[AiTool]?.[0]?.[0]?.json.tool : undefined);
  const cause = error ? `${error.message} ${error.description ?? ''}` : '';
  return {
    tool: typeof named === 'string' ? named : node,
    failed: Boolean(error) || isFailure(result),
    text: cause + JSON.stringify(result),
  };
}

/** The runs of an agent's models since the marks. */
export function modelRunsSince(context: Context, agent: string, marks: Marks): ITaskData[] {
  return pluggedInto(context, agent, AiLanguageModel, -1).flatMap(({ name }) =>
    runsOf(context, name).slice(marks[name] ?? 0),
  );
}

export function evidenceSince(context: Context, agent: string, marks: Marks): Evidence {
  // Think does nothing, and only repeats the model's own words.
  const tools = pluggedInto(context, agent).filter(
    ({ type, disabled }) => !disabled && type !== `${AI}.toolThink`,
  );
  // What an approval node lets through is recorded as that node's call.
  const gates = tools.filter(({ type }) => isApproval(type)).map(({ name }) => name);
  const nodes = [
    ...tools.filter(({ name }) => !gates.includes(name)),
    ...gates.flatMap((gate) => pluggedInto(context, gate)),
  ];
  const runs = nodes.flatMap(({ name, type }) =>
    runsOf(context, name)
      .slice(marks[name] ?? 0)
      .filter(({ source }) => [agent, ...gates].includes(source[0]?.previousNode ?? ''))
      .map((run) => ({ order: run.executionIndex, call: toolRunOf(name, type, run) })),
  );
  // Later prompts also hold the model's own words, which prove nothing.
  const [prompt] = modelRunsSince(context, agent, marks)
    .sort((a, b) => a.executionIndex - b.executionIndex)
    .flatMap(
      ({ inputOverride }) => inputOverride?.[AiLanguageModel]?.[0]?.[0]?.json.messages ?? [],
    );
  return {
    hasTools: tools.length > 0,
    given: JSON.stringify(prompt ?? ''),
    calls: runs
      .sort((a, b) => a.order - b.order)
      .map(({ call }) => call)
      .filter((call) => !wasHeldBack(call)),
  };
}
