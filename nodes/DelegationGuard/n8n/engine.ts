/**
 * Serves AI Agent 3, which has n8n's engine run its tools. The guard asks the engine in turn, so
 * a tool's expressions, waits, retries and errors are just what they are without the guard.
 */

import {
  type EngineRequest,
  type IExecuteFunctions,
  type INodeExecutionData,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  NodeOperationError,
} from 'n8n-workflow';

import { referee, type Ticket } from '../referee';
import type { Route } from '../route';
import { isFailureText } from './failure';
import {
  adoptRun,
  dropErrorOutputs,
  finishedRun,
  passOnItemLink,
  pendingCall,
  runCount,
  surviveFailure,
} from './internals';
import { logEntry, logHint, logOutputs } from './log';
import { memoryOf, turnOf } from './memory';
import { readSettings } from './settings';

const NO_REPLY = 'n8n gave back the task in place of a reply. A specialist that waits needs n8n 2.';

/** Carried by the engine from the guard's request to its resumption. */
export type Dispatch = { ticket: Ticket; toolRun: number };

/** Saves loading the tools again for each call, which would reconnect to every MCP server. */
export function rememberRoutes(context: ISupplyDataFunctions, routes: Route[]): void {
  memoryOf(context).routes = routes;
}

export function serveEngine(
  context: IExecuteFunctions,
): INodeExecutionData[][] | EngineRequest<Partial<Dispatch>> {
  const call = pendingCall(context);
  // The tool inherits this item, and the guard's own parameters read it. Neither may see a field
  // hidden by `tool` or `topic`, nor a limit that the model passed as an argument.
  context.getInputData()[0].json = call.agent.item;
  const settings = readSettings(context);
  const route = memoryOf(context).routes?.find(({ tool }) => tool === call.tool);
  if (!route) {
    throw new NodeOperationError(context.getNode(), `No tool "${call.tool}" is behind this guard`);
  }
  const turn = turnOf(context, call);
  const judge = referee(settings, turn, route);

  dropErrorOutputs(context, settings.mode === 'specialists' ? route.node : undefined);
  const finished = finishedRun(context);
  if (finished) {
    const { ran, metadata } = finished;
    const { ticket, toolRun } = metadata as Dispatch;
    const items = ran.data?.[NodeConnectionTypes.AiTool]?.[0] ?? [];
    // A node may hand on its input, which is not its reply: after an error, or a Wait in n8n 1.
    const isInput = items.some(({ json }) => 'toolCallId' in json && json.toolCallId === call.id);
    const error = ran.error?.message ?? (isInput ? NO_REPLY : undefined);
    const isUnanswered = settings.mode === 'specialists' && error !== undefined;
    const value = isUnanswered ? [{ error }] : items.map(({ json }) => json);
    // In n8n 1 and early 2, a Code Tool that throws has a successful run.
    const failed = Boolean(ran.error) || isFailureText(items[0]?.json.response);
    const reply = { value, failed };
    const entry = logEntry(settings, turn, route, toolRun, judge.finish(ticket, reply));
    // When n8n resumes a node, it records the node's own run index as its caller's.
    const caller = { previousNode: call.agent.name, previousNodeRun: call.agent.run };
    Object.assign(context.getInputSourceData(), caller);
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
  passOnItemLink(context, call.run);
  if (settings.mode === 'specialists') surviveFailure(context, route.node);
  const toolRun = runCount(context, route.node);
  return { actions: [action], metadata: { ticket: step.ticket, toolRun } };
}
