/**
 * Serves an agent that invokes its tools itself: AI Agent 2, and any specialist under one. Such an
 * agent asks for its tools once for each item, so one `inlineTurn` is one turn.
 */

import { type ISupplyDataFunctions, NodeConnectionTypes, NodeOperationError } from 'n8n-workflow';

import type { JsonObject } from '../../shared/contract';
import { type Outcome, referee, type Settings, type Turn } from '../referee';
import type { Route } from '../route';
import { isFailureText } from './failure';
import { adoptRun, runCount } from './internals';
import { logEntry, logHint, logOutputs } from './log';
import { inlineTurnOf } from './memory';

export type Invoke = (args: JsonObject) => Promise<unknown>;
export type Serve = (route: Route, args: JsonObject, invoke: Invoke) => Promise<unknown>;

export function inlineTurn(context: ISupplyDataFunctions, settings: Settings): Serve {
  const running = new Set<Promise<unknown>>();
  let turn: Turn | undefined;
  let round = 0;

  return async (route, written, invoke) => {
    const run = context.getNextRunIndex();
    // An agent waits for all the calls of one message before it asks its model again.
    if (!running.size) round = run;
    const ownRound = String(round);
    const ownTurn = (turn ??= inlineTurnOf(context, run));
    const judge = referee(settings, ownTurn, route);
    // A clone has hints and input of its own; the original shares its input with the agent.
    const log = context.cloneWith({
      runIndex: context.getWorkflowDataProxy(0).$runIndex as number,
      inputData: [[{ json: { ...written, tool: route.tool } }]],
    });
    const stopIfCancelled = () => {
      if (!context.getExecutionCancelSignal()?.aborted) return;
      const error = new NodeOperationError(context.getNode(), 'Execution was cancelled');
      log.addOutputData(NodeConnectionTypes.AiTool, run, error);
      throw error;
    };
    const record = (outcome: Outcome, toolRun: number | null) => {
      const entry = logEntry(settings, ownTurn, route, toolRun, outcome);
      const isPlain = settings.mode === 'plainTools' && toolRun !== null;
      const items = isPlain ? [{ json: { response: outcome.result as string } }] : undefined;
      log.addExecutionHints(logHint(entry));
      log.addOutputData(NodeConnectionTypes.AiTool, run, logOutputs(entry, items));
      return isPlain ? outcome.result : JSON.stringify(outcome.result);
    };

    stopIfCancelled();
    let step = judge.begin(written, ownRound);
    while (step.kind === 'wait') {
      await Promise.race(running).catch(() => undefined);
      stopIfCancelled();
      step = judge.begin(written, ownRound);
    }
    if (step.kind === 'answer') return record(step.outcome, null);

    const { args, ticket } = step;
    const toolRun = runCount(context, route.node);
    const delivery: Promise<unknown> = Promise.allSettled([invoke(args)]).then(([ending]) => {
      running.delete(delivery);
      stopIfCancelled();
      adoptRun(context, route.node, toolRun, run);
      if (ending.status === 'fulfilled') {
        const { value } = ending;
        return record(judge.finish(ticket, { value, failed: isFailureText(value) }), toolRun);
      }
      const error = ending.reason as Error;
      const value = { error: error.message || String(error) };
      const answer = record(judge.finish(ticket, { value, failed: true }), toolRun);
      if (settings.mode === 'plainTools') throw error;
      return answer;
    });
    running.add(delivery);
    return await delivery;
  };
}
