/** All that the nodes use of n8n beyond its public API. End-to-end tests pin each use. */

import {
  type AINodeConnectionType,
  type IDataObject,
  type IExecuteData,
  type IExecuteFunctions,
  type INode,
  type INodeExecutionData,
  type IPairedItemData,
  type IRunExecutionData,
  type ISupplyDataFunctions,
  type ITaskData,
  nodeNameToToolName,
  NodeOperationError,
  type Workflow,
} from 'n8n-workflow';

import type { JsonObject } from '../contract';

export type Context = IExecuteFunctions | ISupplyDataFunctions;

export function executionOf(context: Context): IRunExecutionData {
  return (context as unknown as { runExecutionData: IRunExecutionData }).runExecutionData;
}

/** The node that is asking a guard for its tools or its model. */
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

/** A node as this execution runs it. A change to it lasts for this execution only. */
export function nodeNamed(context: Context, name: string): INode | undefined {
  return workflowOf(context)?.getNode(name) ?? undefined;
}

/** The nodes that a model, or a node that hands one on, is plugged into. */
export function usersOfModel(context: Context, name: string): INode[] {
  const names = workflowOf(context)?.getChildNodes(name, 'ai_languageModel', 1) ?? [];
  return names.flatMap((user) => nodeNamed(context, user) ?? []);
}

export function runsOf(context: Context, node: string): ITaskData[] {
  return executionOf(context).resultData.runData[node] ?? [];
}

/** The step of the workflow that is running: for a sub-node, that of the agent at the top. */
export function stepOf(context: Context): IExecuteData {
  return (context as IExecuteFunctions).getExecuteData();
}

/** What n8n has yet to run, nearest first. An AI Agent 3 stands here while its tools run. */
export function waitingIn(execution: IRunExecutionData): IExecuteData[] {
  return execution.executionData?.nodeExecutionStack ?? [];
}

/** What AI Agent 3 asked the engine for, and what it is handed back beside the results. */
export type AgentRequest = {
  actions: {
    nodeName: string;
    runIndex: number;
    action: { id: string; input: JsonObject; metadata: { itemIndex: number } };
  }[];
  metadata: {
    iterationCount?: number;
    /** The calls and results of the earlier messages. */
    previousRequests?: { action: { tool: string } }[];
    /** The guard's own: how many of `actions` it carried over from earlier messages. */
    carriedActions?: number;
  };
};

export function requestOf({ metadata }: IExecuteData): AgentRequest | undefined {
  return metadata?.subNodeExecutionData as AgentRequest | undefined;
}

type Listener = (node: string, run: ITaskData) => void;
type Hook = 'nodeExecuteBefore' | 'nodeExecuteAfter';
type Hooks = { addHandler(hook: Hook, listener: Listener): void };
type AdditionalData = {
  hooks: Hooks;
  streamingEnabled?: boolean;
  executionTimeoutTimestamp?: number;
};

function additionalDataOf(context: Context): AdditionalData {
  return (context as unknown as { additionalData: AdditionalData }).additionalData;
}

const listeners = new WeakMap<Hooks, Map<string, Listener>>();

/** Has `listener` called before or after each node's run, in place of the last one with that `job`. */
export function listen(context: Context, hook: Hook, job: string, listener: Listener): void {
  const { hooks } = additionalDataOf(context);
  const current = listeners.get(hooks) ?? new Map<string, Listener>();
  listeners.set(hooks, current);
  if (!current.has(job)) hooks.addHandler(hook, (node, run) => current.get(job)?.(node, run));
  current.set(job, listener);
}

/** When n8n will cancel the execution, in milliseconds, if it has a time-out. */
export function timeOutOf(context: Context): number | undefined {
  return additionalDataOf(context).executionTimeoutTimestamp;
}

/** A place that is stored with the execution, so it outlasts a Wait and a change of worker. */
export function storeOf<Store extends object>(
  execution: IRunExecutionData,
  name: string,
): Partial<Store> {
  const { contextData } = execution.executionData as NonNullable<
    IRunExecutionData['executionData']
  >;
  return (contextData[`hardwall:${name}`] ??= {}) as Partial<Store>;
}

/** An object that n8n makes anew each time it starts a step, and shares with all its sub-nodes. */
export function startOfStep(context: ISupplyDataFunctions): object {
  return (context as unknown as { closeFunctions: object }).closeFunctions;
}

/** Makes `$json` and `$('Node').item` mean this item, in the guard and all that it goes on to load. */
export function showOnly(context: ISupplyDataFunctions, item: INodeExecutionData): void {
  Object.assign(context, { connectionInputData: [item] });
}

export function isStreaming(context: Context): boolean {
  return additionalDataOf(context).streamingEnabled === true;
}

export type PendingCall = {
  id: string;
  tool: string;
  args: JsonObject;
  round: string;
  /** The tools that the agent's earlier messages called for this item. */
  earlierTools: string[];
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
  for (const waiting of waitingIn(executionOf(context))) {
    const { actions = [], metadata = {} } = requestOf(waiting) ?? {};
    // Not by the call's id, which some providers repeat.
    const action = actions.find((a) => a.nodeName === node.name && a.runIndex === run)?.action;
    if (!action) continue;
    const { tool, ...args } = action.input;
    const { itemIndex } = action.metadata;
    const item = waiting.data.main[0]?.[itemIndex]?.json;
    if (typeof tool !== 'string' || !item || run === undefined || waiting.runIndex === undefined) {
      break;
    }
    const agent = { name: waiting.node.name, run: waiting.runIndex, itemIndex, item };
    const { iterationCount, previousRequests = [], carriedActions = 0 } = metadata;
    const round = `${actions[carriedActions].nodeName}:${actions[carriedActions].runIndex}`;
    const carried = actions
      .slice(0, carriedActions)
      .filter((a) => a.action.metadata.itemIndex === itemIndex);
    const earlierTools = [
      // The older engine names the guard, and not the tool behind it.
      ...previousRequests
        .map((step) => step.action.tool)
        .filter((name) => name !== nodeNameToToolName(node)),
      ...carried.map((a) => (a.action.input.tool ?? a.nodeName) as string),
    ];
    const opensTry = waiting.node.retryOnFail === true && iterationCount === 1;
    return { id: action.id, tool, args, round, earlierTools, opensTry, run, agent };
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

/**
 * n8n links a tool's input to the first item of the agent's source, whichever item made the call.
 * It is sent through the guard's unfinished run instead, whose one item has the right link.
 */
export function linkToCallingItem(context: IExecuteFunctions, { run, agent }: PendingCall): void {
  const { node, metadata } = context.getExecuteData();
  const sourceOverwrite = metadata?.preservedSourceOverwrite;
  if (!agent.itemIndex || !sourceOverwrite || sourceOverwrite.previousNode === node.name) return;
  const pairedItem = { item: agent.itemIndex, sourceOverwrite };
  context.getInputData()[0].pairedItem = pairedItem;
  runsOf(context, node.name)[run].data = { main: [[{ json: agent.item, pairedItem }]] };
  metadata.preservedSourceOverwrite = { previousNode: node.name, previousNodeRun: run };
}

/** The older engine would end the whole execution when this node fails. */
export function surviveFailure(context: IExecuteFunctions, name: string): void {
  const node = nodeNamed(context, name);
  if (isOlderEngine(context) && node) node.onError = 'continueRegularOutput';
}

/** n8n replaces a tool's result with its error output, which is empty. */
export function dropErrorOutputs(context: IExecuteFunctions, toolNode?: string): void {
  const tool = toolNode === undefined ? null : nodeNamed(context, toolNode);
  for (const node of [context.getExecuteData().node, tool]) {
    if (node?.onError === 'continueErrorOutput') node.onError = 'continueRegularOutput';
  }
}

/** The tool's run, if the guard is resuming after it. n8n omits it when it retries the guard. */
export function finishedRun(context: IExecuteFunctions) {
  const { actions, metadata } = context.getExecuteData().metadata?.subNodeExecutionData ?? {};
  if (!actions) return undefined;
  const ran = runsOf(context, actions[0].nodeName).at(actions[0].runIndex);
  return ran && { ran, metadata };
}

/**
 * Starts a run of a guard, and returns a context with hints and input of its own to end it with.
 * The guard's own context shares its input with the agent, and `cloneWith` is for tools only.
 */
export function loggerFor(
  context: ISupplyDataFunctions,
  port: AINodeConnectionType,
  json: IDataObject,
): ISupplyDataFunctions {
  const log = Object.assign(Object.create(context) as ISupplyDataFunctions, {
    hints: [],
    inputData: {},
  });
  log.addInputData(port, [[{ json }]]);
  return log;
}

/** Makes a tool's run a child of the guard's. n8n gives it the tool's or the agent's index. */
export function adoptRun(context: Context, node: string, run: number, guardRun: number): void {
  const source = runsOf(context, node).at(run)?.source[0];
  if (source) source.previousNodeRun = guardRun;
}
