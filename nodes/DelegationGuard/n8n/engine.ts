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

import { referee } from '../referees';
import type { Ruling, Ticket } from '../referees/referee';
import { otherCallsAmong, type Route } from '../route';
import { isFailureText, type Marks, markRuns } from '../../shared/n8n/evidence';
import { shareExecution } from '../../shared/n8n/work';
import { lostCall } from '../../shared/n8n/errors';
import {
  adoptRun,
  dropErrorOutputs,
  finishedRun,
  linkToCallingItem,
  passOnItemLink,
  pendingCall,
  nodeNamed,
  runsOf,
  surviveFailure,
} from '../../shared/n8n/internals';
import { CHECKING_TOOLS } from '../../shared/n8n/kinds';
import { isUntouched, logEntry, logHints, logOutputs } from './log';
import { memoryOf, turnOf } from './memory';
import { runsOnceOf } from './message';
import { observe } from './observing';
import { readSettings, warningsFor } from './settings';
import { faultIn, type Tool } from '../../shared/n8n/tools';

const NO_REPLY = 'n8n gave back the task in place of a reply. A specialist that waits needs n8n 2.';

/** Carried by the engine from the guard's request to its resumption. */
export type Dispatch = { ticket: Ticket; toolRun: number; marks: Marks };

/** A tool cannot be stored, so after a pause its arguments are left for it to check. */
const toolsByRoute = new WeakMap<Route, Tool>();

/** Saves loading the tools again for each call, which would reconnect to every MCP server. */
export function rememberTools(
  context: ISupplyDataFunctions,
  loaded: { tool: Tool; route: Route }[],
): void {
  memoryOf(context).routes = loaded.map(({ route }) => route);
  for (const { tool, route } of loaded) {
    if (CHECKING_TOOLS.includes(nodeNamed(context, route.node)?.type ?? ''))
      toolsByRoute.set(route, tool);
  }
}

export function serveEngine(
  context: IExecuteFunctions,
): INodeExecutionData[][] | EngineRequest<Partial<Dispatch>> {
  const call = pendingCall(context);
  // The tool inherits this item, and the guard's own parameters read it. Neither may see a field
  // hidden by `tool` or `topic`, nor a limit that the model passed as an argument.
  context.getInputData()[0].json = call.agent.item;
  linkToCallingItem(context, call);
  const settings = readSettings(context);
  const { routes = [] } = memoryOf(context);
  const route = routes.find(({ tool }) => tool === call.tool);
  if (!route) {
    throw new NodeOperationError(context.getNode(), `No tool "${call.tool}" is behind this guard`);
  }
  const turn = turnOf(context, call);
  const judge = referee(settings, turn, route, () => runsOnceOf(context));
  const record = (ruling: Ruling, toolRun: number | null, items: INodeExecutionData[] = []) => {
    const entry = logEntry(context, settings, turn, route, toolRun, ruling);
    context.addExecutionHints(...logHints(entry, call.run, warningsFor(settings, route)));
    const untouched = items.map(({ json, binary }) => ({ json, binary }));
    return logOutputs(entry, isUntouched(entry) ? untouched : undefined);
  };

  const isSpecialist = settings.mode === 'specialists';
  dropErrorOutputs(context, isSpecialist ? route.node : undefined);
  const finished = finishedRun(context);
  if (finished) {
    const { ran, metadata } = finished;
    const { ticket, toolRun, marks } = metadata as Dispatch;
    const items = ran.data?.[NodeConnectionTypes.AiTool]?.[0] ?? [];
    // A specialist may hand on its input, which is not its reply: after an error, or a Wait in n8n 1.
    const mustReply =
      isSpecialist && (route.kind !== 'other' || settings.specialist(route).required);
    const isInput = mustReply && items.some(({ json }) => json.toolCallId === call.id);
    const error = ran.error?.message ?? (isInput ? NO_REPLY : undefined);
    const value = isSpecialist && error !== undefined ? [{ error }] : items.map(({ json }) => json);
    // In n8n 1 and early 2, a Code Tool that throws has a successful run.
    const failed = Boolean(ran.error) || isFailureText(items[0]?.json.response);
    // When n8n resumes a node, it records the node's own run index as its caller's.
    const caller = { previousNode: call.agent.name, previousNodeRun: call.agent.run };
    Object.assign(context.getInputSourceData(), caller);
    adoptRun(context, route.node, toolRun, call.run);
    const result = {
      value,
      failed,
      observe: () => observe(context, route, { toolRun, marks }, value),
    };
    return record(judge.finish(ticket, result), toolRun, items);
  }

  const tool = toolsByRoute.get(route);
  const step = judge.begin({
    args: call.args,
    round: call.round,
    otherCalls: otherCallsAmong(call.earlierTools, routes),
    // A field of the agent's item can stand in for an argument.
    fault: tool && faultIn(tool, { ...call.agent.item, ...call.args }),
  });
  // The engine runs one call at a time, so there is none to wait for.
  if (step.kind === 'wait') throw lostCall(context);
  if (step.kind === 'answer') return record(step.ruling, null);
  const action = {
    actionType: 'ExecutionNodeAction',
    type: NodeConnectionTypes.AiTool,
    nodeName: route.node,
    id: call.id,
    input: route.inToolkit ? { ...step.args, tool: route.tool } : step.args,
    metadata: {},
  } as const;
  passOnItemLink(context, call.run);
  if (isSpecialist) surviveFailure(context, route.node);
  shareExecution(context);
  const toolRun = runsOf(context, route.node).length;
  const marks = markRuns(context, route.node);
  return { actions: [action], metadata: { ticket: step.ticket, toolRun, marks } };
}
