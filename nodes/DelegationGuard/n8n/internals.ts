/** All that the guard uses of n8n beyond its public API. End-to-end tests pin each use. */

import {
  type IDataObject,
  type IExecuteFunctions,
  type INode,
  type IPairedItemData,
  type IRunExecutionData,
  type ISupplyDataFunctions,
  NodeOperationError,
  type Workflow,
} from 'n8n-workflow';

import type { JsonObject } from '../../shared/contract';

type Context = IExecuteFunctions | ISupplyDataFunctions;

function executionOf(context: Context): IRunExecutionData | undefined {
  return (context as { runExecutionData?: IRunExecutionData }).runExecutionData;
}

/** The node that is asking for the guard's tools. */
export function callerOf(context: ISupplyDataFunctions): INode | undefined {
  return (context as { parentNode?: INode }).parentNode;
}

function workflowOf(context: Context): Workflow | undefined {
  return (context as { workflow?: Workflow }).workflow;
}

/** n8n 1 and early 2 lack `getWorkflowSettings`. */
export function executionOrderOf(context: Context): string | undefined {
  return workflowOf(context)?.settings.executionOrder;
}

export type PendingCall = {
  id: string;
  tool: string;
  args: JsonObject;
  round: string;
  /** Whether it is in the first message of an agent that has Retry On Fail. */
  opensTry: boolean;
  /** The index of the guard's run for this call. */
  run: number;
  agent: { name: string; run: number; itemIndex: number; item: IDataObject };
};

/**
 * The call that AI Agent 3 is waiting for. The guard's input item cannot tell: it is the agent's
 * item overlaid with the arguments, and says nothing of which item that was.
 */
export function pendingCall(context: IExecuteFunctions): PendingCall {
  const { node, runIndex: run } = context.getExecuteData();
  for (const waiting of executionOf(context)?.executionData?.nodeExecutionStack ?? []) {
    const actions = waiting.metadata?.subNodeExecutionData?.actions ?? [];
    // Not by the call's id, which some providers repeat.
    const action = actions.find((a) => a.nodeName === node.name && a.runIndex === run)?.action;
    if (!action) continue;
    const { tool, ...args } = action.input as JsonObject;
    const { itemIndex } = action.metadata as { itemIndex: number };
    const item = waiting.data.main[0]?.[itemIndex]?.json;
    if (typeof tool !== 'string' || !item || run === undefined || waiting.runIndex === undefined) {
      break;
    }
    const agent = { name: waiting.node.name, run: waiting.runIndex, itemIndex, item };
    const round = `${actions[0].nodeName}:${actions[0].runIndex}`;
    const progress = waiting.metadata?.subNodeExecutionData?.metadata as {
      iterationCount?: number;
    };
    const opensTry = waiting.node.retryOnFail === true && progress.iterationCount === 1;
    return { id: action.id, tool, args, round, opensTry, run, agent };
  }
  throw new NodeOperationError(node, 'The guard cannot tell which agent and item made this call', {
    description:
      'Connect the guard to the Tool port of an AI Agent. If it is, this version of n8n needs a newer n8n-nodes-hardwall.',
  });
}

/** The engine of n8n 1 and early 2, which does not expect a tool to call a tool. */
function isOlderEngine(context: IExecuteFunctions): boolean {
  return !context.getExecuteData().metadata?.preservedSourceOverwrite;
}

/** The older engine would look for `$('Node').item` in the agent's output, which is not there. */
export function passOnItemLink(context: IExecuteFunctions, run: number): void {
  const { source } = context.getExecuteData();
  const link = (context.getInputData()[0].pairedItem as IPairedItemData).sourceOverwrite;
  if (isOlderEngine(context) && source && link) source.main[run] = link;
}

/** The older engine would end the whole execution when this node fails. */
export function surviveFailure(context: IExecuteFunctions, name: string): void {
  const node = workflowOf(context)?.getNode(name);
  if (isOlderEngine(context) && node) node.onError = 'continueRegularOutput';
}

/** n8n replaces a tool's result with its error output, which is empty. */
export function dropErrorOutputs(context: IExecuteFunctions, toolNode?: string): void {
  const tool = toolNode === undefined ? null : workflowOf(context)?.getNode(toolNode);
  for (const node of [context.getExecuteData().node, tool]) {
    if (node?.onError === 'continueErrorOutput') node.onError = 'continueRegularOutput';
  }
}

/** The tool's run, if the guard is resuming after it. n8n omits it when it retries the guard. */
export function finishedRun(context: IExecuteFunctions) {
  const { actions, metadata } = context.getExecuteData().metadata?.subNodeExecutionData ?? {};
  if (!actions) return undefined;
  const ran = executionOf(context)?.resultData.runData[actions[0].nodeName]?.[actions[0].runIndex];
  return ran && { ran, metadata };
}

export function runCount(context: Context, node: string): number {
  return executionOf(context)?.resultData.runData[node]?.length ?? 0;
}

/** Makes a tool's run a child of the guard's. n8n gives it the tool's or the agent's index. */
export function adoptRun(context: Context, node: string, run: number, guardRun: number): void {
  const source = executionOf(context)?.resultData.runData[node]?.[run]?.source[0];
  if (source) source.previousNodeRun = guardRun;
}
