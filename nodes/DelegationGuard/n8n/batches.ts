/** Keeps the items of one run of an agent apart, which no version of the AI Agent does by itself. */

import {
  type INode,
  type INodeExecutionData,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
} from 'n8n-workflow';

import { setupError } from './errors';
import {
  beforeEachNode,
  callerOf,
  executionOf,
  requestOf,
  stepOf,
  showOnly,
  startOfStep,
  waitingIn,
} from './internals';
import { AGENT, isApproval, pluggedInto } from './kinds';

const LOOP = 'Or put Loop Over Items before the agent, so that it gets one item at a time.';

/** For each start of an AI Agent 2, the item that each of its guards last served. */
const served = new WeakMap<object, Map<string, number>>();

/**
 * AI Agent 3 keeps the earlier messages of its first item only, and shows them to every item. It
 * does sort the results of the latest message by item, so the earlier calls are put among those.
 */
function carryEarlierCalls(context: ISupplyDataFunctions, agent: INode): void {
  const earlier = requestOf(stepOf(context))?.actions ?? [];
  const execution = executionOf(context);
  // The next message may call only tools that are not behind the guard.
  beforeEachNode(context, () => {
    const waiting = waitingIn(execution).find(
      ({ node, metadata }) => node.name === agent.name && metadata?.subNodeExecutionData,
    );
    const request = waiting && requestOf(waiting);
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

/** An agent that continues on error passes over an item with no prompt before it asks for tools. */
function hasPrompt(
  context: ISupplyDataFunctions,
  { parameters }: INode,
  itemIndex: number,
): boolean {
  const { promptType, text } = parameters;
  const field = promptType === 'guardrails' ? 'guardrailsInput' : 'chatInput';
  const prompt = promptType === 'define' ? text : `={{ $json.${field} }}`;
  if (typeof prompt !== 'string' || !prompt.startsWith('=')) return true;
  try {
    return context.evaluateExpression(prompt.slice(1), itemIndex) !== undefined;
  } catch {
    return false;
  }
}

/** AI Agent 2 asks for its tools once for each item, in order, but always as if for the first. */
function turnToNextItem(
  context: ISupplyDataFunctions,
  agent: INode,
  items: INodeExecutionData[],
): number {
  const guard = context.getNode().name;
  const batchSize =
    (agent.parameters.options as { batching?: { batchSize?: unknown } } | undefined)?.batching
      ?.batchSize ?? 1;
  const size =
    typeof batchSize === 'string'
      ? context.evaluateExpression(batchSize.replace(/^=/, ''), 0)
      : batchSize;
  if (Number(size) > 1) {
    throw setupError(
      context,
      `"${agent.name}" would mix up the results of its ${items.length} items. Set Batch Size to 1 in its options`,
      `With a larger Batch Size, this version of the AI Agent gives one item another's tool results. ${LOOP}`,
    );
  }
  const last = served.get(startOfStep(context)) ?? new Map<string, number>();
  served.set(startOfStep(context), last);
  let itemIndex = (last.get(guard) ?? -1) + 1;
  while (itemIndex < items.length - 1 && !hasPrompt(context, agent, itemIndex)) itemIndex++;
  last.set(guard, itemIndex);
  showOnly(context, items[itemIndex]);
  return itemIndex;
}

/** The agent that the guard serves, which asks through an approval node if there is one. */
function agentOf(context: ISupplyDataFunctions): INode | undefined {
  const caller = callerOf(context);
  return caller && isApproval(caller.type) ? stepOf(context).node : caller;
}

/**
 * Returns the index of the item that an agent which invokes its tools itself is on. It is null
 * for AI Agent 1 with several items, which asks for its tools once for them all.
 */
export function keepItemsApart(context: ISupplyDataFunctions): number | null {
  const agent = agentOf(context);
  const items = context.getInputData(0, NodeConnectionTypes.Main);
  if (agent?.type !== AGENT || items.length < 2) return 0;
  if (agent.typeVersion < 2) return null;
  if (agent.typeVersion < 3) return turnToNextItem(context, agent, items);
  const approval = pluggedInto(context, agent.name).find(
    ({ type, disabled }) => isApproval(type) && !disabled,
  );
  if (approval) {
    throw setupError(
      context,
      `"${agent.name}" has ${items.length} items, and would give the first what "${approval.name}" approves for another. Put Loop Over Items before the agent`,
    );
  }
  carryEarlierCalls(context, agent);
  return 0;
}
