/** Finds the agent that a guard serves, and reads that agent's settings. */

import {
  type INode,
  type INodeExecutionData,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
} from 'n8n-workflow';

import { callerOf, stepOf, usersOfModel } from './internals';
import { AGENT, isAgent, isApproval, MODEL_SELECTOR } from './kinds';

/** The agent that is asking, which may do so through an approval node or a Model Selector. */
export function agentOf(context: ISupplyDataFunctions): INode | undefined {
  const caller = callerOf(context);
  if (!caller || isAgent(caller.type)) return caller;
  const step = stepOf(context).node;
  if (isApproval(caller.type)) return step;
  if (caller.type !== MODEL_SELECTOR) return undefined;
  const agents = usersOfModel(context, caller.name).filter(({ type }) => isAgent(type));
  return agents.find(({ name }) => name === step.name) ?? agents.at(0);
}

/** The items of an agent that is a step of the workflow. Any other agent has one task. */
export function batchOf(
  context: ISupplyDataFunctions,
  agent: INode | undefined,
): INodeExecutionData[] {
  if (agent?.type !== AGENT) return [];
  const items = stepOf(context).data[NodeConnectionTypes.Main]?.[0] ?? [];
  return agent.executeOnce ? items.slice(0, 1) : items;
}

/** The value of one of an agent's parameters for an item, or undefined if it has none. */
export function valueOf(context: ISupplyDataFunctions, setting: unknown, itemIndex = 0): unknown {
  if (typeof setting !== 'string' || !setting.startsWith('=')) return setting;
  try {
    return context.evaluateExpression(setting.slice(1), itemIndex);
  } catch {
    return undefined;
  }
}

type Options = { maxIterations?: unknown; batching?: { batchSize?: unknown } } | undefined;

export function batchSizeOf(context: ISupplyDataFunctions, { parameters }: INode): number {
  return Number(valueOf(context, (parameters.options as Options)?.batching?.batchSize) ?? 1);
}

/** NaN if it is an expression that only the agent can work out. */
export function maxIterationsOf(context: ISupplyDataFunctions, { parameters }: INode): number {
  return Number(valueOf(context, (parameters.options as Options)?.maxIterations ?? 10));
}

export function promptOf(
  context: ISupplyDataFunctions,
  { parameters }: INode,
  itemIndex: number,
): unknown {
  const { promptType, text } = parameters;
  const field = promptType === 'guardrails' ? 'guardrailsInput' : 'chatInput';
  const isFromItem = promptType === 'auto' || promptType === 'guardrails';
  return valueOf(context, isFromItem ? `={{ $json.${field} }}` : text, itemIndex);
}

/** An agent takes its items in order. One that continues on error passes over any with no prompt. */
export function itemAfter(context: ISupplyDataFunctions, agent: INode, last: number): number {
  const { length } = batchOf(context, agent);
  const maySkip = agent.continueOnFail === true || agent.onError?.startsWith('continue');
  let itemIndex = last + 1;
  while (maySkip && itemIndex < length - 1 && promptOf(context, agent, itemIndex) === undefined)
    itemIndex++;
  return Math.max(0, Math.min(itemIndex, length - 1));
}
