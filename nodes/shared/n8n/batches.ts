/** Keeps the items of one run of an agent apart, which no version of the AI Agent does by itself. */

import type { IExecuteData, INode, ISupplyDataFunctions } from 'n8n-workflow';

import { batchOf, batchSizeOf, itemAfter } from './agents';
import { setupError } from './errors';
import { firstItemReader } from './firstItem';
import {
  executionOf,
  listen,
  requestOf,
  runsOf,
  showOnly,
  startOfStep,
  stepOf,
  waitingIn,
} from './internals';
import { isApproval, pluggedInto } from './kinds';

const LOOP = 'Or put Loop Over Items before the agent, so that it gets one item at a time.';

/** For each start of a step, the item that each guard last served, by guard and agent. */
const served = new WeakMap<object, Map<string, number>>();

/** Has `change` called on the step with which AI Agent 3 will resume, while its tools run. */
function beforeResuming(
  context: ISupplyDataFunctions,
  agent: INode,
  job: string,
  change: (waiting: IExecuteData) => void,
): void {
  const execution = executionOf(context);
  const run = runsOf(context, agent.name).length;
  // The next message may call only tools that are not behind the guard.
  listen(context, 'nodeExecuteBefore', job, () => {
    // The agent's next run has other items.
    if (runsOf(context, agent.name).length !== run) return;
    const waiting = waitingIn(execution).find(
      (step) => step.node.name === agent.name && requestOf(step),
    );
    if (waiting) change(waiting);
  });
}

/**
 * AI Agent 3 forgets where its items came from, so `$('Node').item` finds another customer's. Once
 * it resumes, it takes them to be from a first output. From its second run on, as in a loop, its
 * tools get the trail of its first run, since n8n looks for the source at the index of the run.
 */
function keepTrail(context: ISupplyDataFunctions, agent: INode): void {
  const step = stepOf(context);
  if (!step.source) return;
  const source = step.metadata?.preservedSourceOverwrite ?? step.source.main[0];
  if (!source) return;
  // No guard runs between an approval and its tool. n8n carries this mark from step to step itself.
  if (pluggedInto(context, agent.name).some(({ type }) => isApproval(type))) {
    const mark = { preserveSourceOverwrite: true, preservedSourceOverwrite: source };
    step.metadata = { ...step.metadata, ...mark };
    step.source.main[0] = source;
  }
  // A copy, since the run's record holds the present list.
  step.source = { main: Object.assign([source], { [runsOf(context, agent.name).length]: source }) };
  beforeResuming(context, agent, 'trail', (waiting) => (waiting.source = { main: [source] }));
}

/**
 * AI Agent 3 keeps the earlier messages of its first item only, and shows them to every item. It
 * does sort the results of the latest message by item, so the earlier calls are put among those.
 */
function carryEarlierCalls(context: ISupplyDataFunctions, agent: INode): void {
  const earlier = requestOf(stepOf(context))?.actions ?? [];
  beforeResuming(context, agent, 'batches', (waiting) => {
    const request = requestOf(waiting);
    if (!request || request.metadata.carriedActions !== undefined) return;
    // Retry On Fail may have begun the turns again.
    const carried = request.metadata.iterationCount === 1 ? [] : earlier;
    request.actions = [...carried, ...request.actions];
    request.metadata = {
      ...request.metadata,
      previousRequests: [],
      carriedActions: carried.length,
    };
  });
}

/** For each start of a step, what `firstItemReader` found. A guard is asked once for each item. */
const readers = new WeakMap<object, ReturnType<typeof firstItemReader>>();

/** A guard cannot reach its agent's memory, nor the tools beside it, so it can only stop the agent. */
function checkReaders(context: ISupplyDataFunctions, agent: INode, items: number): void {
  // AI Agent 3 was checked before its first tool call.
  if (requestOf(stepOf(context))) return;
  const start = startOfStep(context);
  if (!readers.has(start)) readers.set(start, firstItemReader(context, agent));
  const reader = readers.get(start);
  if (!reader) return;
  const fault = reader.isMemory
    ? `they would all share the first one's session in "${reader.name}"`
    : `"${reader.name}" would read the first one's data for them all`;
  throw setupError(
    context,
    `"${agent.name}" has ${items} items, and ${fault}. Put Loop Over Items before the agent`,
    `n8n works out the expressions of "${reader.name}" for the first item only, and these items differ in what it reads. In the loop, read the item with $json or $('Node').item.`,
  );
}

/** Repairs what n8n would mix up between an agent's items, or stops the agent if that cannot be. */
export function keepItemsApart(context: ISupplyDataFunctions, agent: INode | undefined): void {
  const { length } = batchOf(context, agent);
  if (!agent || !length) return;
  if (agent.typeVersion >= 3) keepTrail(context, agent);
  if (length < 2) return;
  checkReaders(context, agent, length);
  const tools = pluggedInto(context, agent.name).filter(({ disabled }) => !disabled);
  if (agent.typeVersion < 3) {
    if (!tools.length || batchSizeOf(context, agent) <= 1) return;
    throw setupError(
      context,
      `"${agent.name}" would mix up the results of its ${length} items. Set Batch Size to 1 in its options`,
      `With a larger Batch Size, this version of the AI Agent gives one item another's tool results. ${LOOP}`,
    );
  }
  const approval = tools.find(({ type }) => isApproval(type));
  if (approval) {
    throw setupError(
      context,
      `"${agent.name}" has ${length} items, and would give the first what "${approval.name}" approves for another. Put Loop Over Items before the agent`,
    );
  }
  carryEarlierCalls(context, agent);
}

/** The item that an agent has come to, for a guard that it asks once for each. */
export function nextItem(context: ISupplyDataFunctions, agent: INode): number {
  const key = JSON.stringify([context.getNode().name, agent.name]);
  const last = served.get(startOfStep(context)) ?? new Map<string, number>();
  served.set(startOfStep(context), last);
  const itemIndex = itemAfter(context, agent, last.get(key) ?? -1);
  last.set(key, itemIndex);
  return itemIndex;
}

/**
 * AI Agent 2 asks for its tools once for each item, in order, but always as if for the first. This
 * has them read the right item, and returns its index. It is null for AI Agent 1 with several
 * items, which asks once for them all.
 */
export function turnToNextItem(
  context: ISupplyDataFunctions,
  agent: INode | undefined,
): number | null {
  const items = batchOf(context, agent);
  if (!agent || items.length < 2 || agent.typeVersion >= 3) return 0;
  if (agent.typeVersion < 2) return null;
  const itemIndex = nextItem(context, agent);
  showOnly(context, items[itemIndex]);
  return itemIndex;
}
