/**
 * Serves AI Agent 3, which has n8n's engine run its tools. The guard asks the engine in turn, so
 * a tool's expressions, waits, retries and errors are just what they are without the guard.
 */

import {
  type EngineRequest,
  type EngineResponse,
  type IExecuteFunctions,
  type INodeExecutionData,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  NodeOperationError,
} from 'n8n-workflow';

import { referee, type Ticket, type Turn } from '../referee';
import type { Route } from '../route';
import { adoptRun, type PendingCall, pendingCall, runCount } from './internals';
import { logEntry, logHint, logOutputs } from './log';
import { readSettings } from './settings';

/** Carried by the engine from the guard's request to its resumption. */
export type Dispatch = { ticket: Ticket; toolRun: number };

type Memory = {
  routes?: Route[];
  /** Only each agent's latest run, so that a loop leaves no finished turns behind. */
  agents?: { name: string; run: number; turns: Record<number, Turn> }[];
};

// A node's context is stored with its execution, so it outlasts a Wait and a change of worker.
function memoryOf(context: IExecuteFunctions | ISupplyDataFunctions): Memory {
  return (context as IExecuteFunctions).getContext('node');
}

/** Saves loading the tools again for each call, which would reconnect to every MCP server. */
export function rememberRoutes(context: ISupplyDataFunctions, routes: Route[]): void {
  memoryOf(context).routes = routes;
}

function turnOf(memory: Memory, { agent: { name, run, itemIndex }, run: first }: PendingCall) {
  let agent = memory.agents?.find((known) => known.name === name && known.run === run);
  if (!agent) {
    agent = { name, run, turns: {} };
    memory.agents = [...(memory.agents ?? []).filter((known) => known.name !== name), agent];
  }
  return (agent.turns[itemIndex] ??= { first });
}

export function serveEngine(
  context: IExecuteFunctions,
  response: EngineResponse | undefined,
): INodeExecutionData[][] | EngineRequest<Partial<Dispatch>> {
  const call = pendingCall(context);
  // The tool inherits this item, and the guard's own parameters read it. Neither may see a field
  // hidden by `tool` or `topic`, nor a limit that the model passed as an argument.
  context.getInputData()[0].json = call.agent.item;
  const settings = readSettings(context);
  const memory = memoryOf(context);
  const route = memory.routes?.find(({ tool }) => tool === call.tool);
  if (!route) {
    throw new NodeOperationError(context.getNode(), `No tool "${call.tool}" is behind this guard`);
  }
  const turn = turnOf(memory, call);
  const judge = referee(settings, turn, route);

  const ran = response?.actionResponses[0]?.data;
  if (ran) {
    const { ticket, toolRun } = response.metadata as Dispatch;
    const items = ran.data?.[NodeConnectionTypes.AiTool]?.[0] ?? [];
    const reply = { value: items.map(({ json }) => json), failed: Boolean(ran.error) };
    const entry = logEntry(settings, turn, route, toolRun, judge.finish(ticket, reply));
    // When n8n resumes a node, it records the node's own run index as its caller's.
    context.getInputSourceData().previousNodeRun = call.agent.run;
    adoptRun(context, route.node, toolRun, call.run);
    context.addExecutionHints(logHint(entry));
    const untouched = items.map(({ json, binary }) => ({ json, binary }));
    return logOutputs(entry, settings.mode === 'plainTools' ? untouched : undefined);
  }

  const step = judge.begin(call.args, call.round);
  if (step.kind === 'wait') {
    // The engine runs one call at a time, so the earlier call can only have been lost.
    throw new NodeOperationError(context.getNode(), 'An earlier call in this turn never finished');
  }
  if (step.kind === 'answer') {
    const entry = logEntry(settings, turn, route, null, step.outcome);
    context.addExecutionHints(logHint(entry));
    return logOutputs(entry);
  }
  const action = {
    actionType: 'ExecutionNodeAction',
    type: NodeConnectionTypes.AiTool,
    nodeName: route.node,
    id: call.id,
    input: route.inToolkit ? { ...step.args, tool: route.tool } : step.args,
    metadata: {},
  } as const;
  const toolRun = runCount(context, route.node);
  return { actions: [action], metadata: { ticket: step.ticket, toolRun } };
}
