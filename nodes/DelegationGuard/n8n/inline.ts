/**
 * Serves an agent that invokes its tools itself: AI Agent 2, and any specialist under one. Such an
 * agent asks for its tools once for each item, so one `inlineTurn` is one turn.
 */

import { type ISupplyDataFunctions, NodeConnectionTypes, NodeOperationError } from 'n8n-workflow';

import type { JsonObject } from '../../shared/contract';
import { referee } from '../referees';
import type { Ruling, Turn } from '../referees/referee';
import type { Route } from '../route';
import type { Settings } from '../settings';
import { isFailureText, markRuns } from '../../shared/n8n/evidence';
import { lostCall } from '../../shared/n8n/errors';
import { adoptRun, callerOf, loggerFor, runsOf } from '../../shared/n8n/internals';
import { pluggedInto } from '../../shared/n8n/kinds';
import { isUntouched, logEntry, logHints, logOutputs } from './log';
import { inlineTurnOf } from './memory';
import { runsOnceOf } from './message';
import { observe } from './observing';
import { warningsFor } from './settings';
import { clashes, type Renewal } from './sharing';

const ONE_MESSAGE_ONLY =
  "AI Agent 1 does not say which of its items it is on, so the guard counts within one of the model's messages only. Use a newer AI Agent, or put Loop Over Items before it.";

/** How to run the tool, or else why it would not take the arguments. */
type Delivery = { invoke?: (args: JsonObject) => Promise<unknown>; fault?: string };
export type Serve = (route: Route, args: JsonObject, delivery: Delivery) => Promise<unknown>;

/** How often the agent has called tools that are not behind this guard. */
function otherCallsOf(context: ISupplyDataFunctions): number {
  const agent = callerOf(context)?.name ?? '';
  return pluggedInto(context, agent)
    .filter(({ name }) => name !== context.getNode().name)
    .flatMap(({ name }) => runsOf(context, name))
    .filter(({ source }) => source[0]?.previousNode === agent).length;
}

export function inlineTurn(
  context: ISupplyDataFunctions,
  settings: Settings,
  itemIndex: number | null,
  renewal: Renewal,
): { serve: Serve; turn: () => Turn | undefined } {
  /** What is running, and the node of each. */
  const running = new Map<Promise<unknown>, string>();
  let unanswered = 0;
  let message: { turn: Turn; round: string; otherCalls: number } | undefined;
  /** Settles when the latest call has been decided, since calls are decided in the order written. */
  let queue: Promise<unknown> = Promise.resolve();

  function nextMessage(run: number) {
    const turn =
      itemIndex === null
        ? { first: run }
        : (message?.turn ?? inlineTurnOf(context, run, itemIndex));
    return { turn, round: String(run), otherCalls: otherCallsOf(context) };
  }

  async function serve(route: Route, args: JsonObject, { invoke, fault }: Delivery) {
    const run = context.getNextRunIndex();
    // An agent waits for all the calls of one message before it asks its model again.
    if (!unanswered++ || !message) message = nextMessage(run);
    const { turn, ...arrival } = message;
    const judge = referee(settings, turn, route, () => runsOnceOf(context));
    const log = loggerFor(context, NodeConnectionTypes.AiTool, { ...args, tool: route.tool });
    const stopIfCancelled = () => {
      if (!context.getExecutionCancelSignal()?.aborted) return;
      const error = new NodeOperationError(context.getNode(), 'Execution was cancelled');
      log.addOutputData(NodeConnectionTypes.AiTool, run, error);
      throw error;
    };
    const record = (ruling: Ruling, toolRun: number | null) => {
      const entry = logEntry(context, settings, turn, route, toolRun, ruling);
      const warnings = [
        ...warningsFor(settings, route),
        ...(itemIndex === null ? [ONE_MESSAGE_ONLY] : []),
      ];
      log.addExecutionHints(...logHints(entry, run, warnings));
      log.addOutputData(NodeConnectionTypes.AiTool, run, logOutputs(entry));
      const { result } = ruling;
      return isUntouched(entry) || typeof result === 'string' ? result : JSON.stringify(result);
    };

    const start = ({ args, ticket }: Extract<ReturnType<typeof judge.begin>, { kind: 'run' }>) => {
      const toolRun = runsOf(context, route.node).length;
      const marks = markRuns(context, route.node);
      renewal.count(route.node);
      const answer: Promise<unknown> = Promise.allSettled([invoke?.(args)]).then(([ending]) => {
        running.delete(answer);
        stopIfCancelled();
        adoptRun(context, route.node, toolRun, run);
        const error = ending.status === 'rejected' ? (ending.reason as Error) : undefined;
        const value =
          ending.status === 'fulfilled' ? ending.value : { error: error?.message || String(error) };
        const failed = Boolean(error) || isFailureText(value);
        const told = record(
          judge.finish(ticket, {
            value,
            failed,
            observe: () => observe(context, route, { toolRun, marks }, value),
          }),
          toolRun,
        );
        if (error && settings.mode === 'plainTools') throw error;
        return told;
      });
      running.set(answer, route.node);
      return answer;
    };

    const decide = async () => {
      for (;;) {
        const others = [...new Set(running.values())];
        const isBusy = others.some((other) => clashes(context, route, other));
        if (!isBusy && !others.includes(route.node)) await renewal.renew(route.node);
        stopIfCancelled();
        const step = isBusy ? undefined : judge.begin({ args, fault, ...arrival });
        // In an object, so that the next call is decided while this one runs.
        if (step?.kind === 'run') return { answer: start(step) };
        if (step?.kind === 'answer') return { answer: record(step.ruling, null) };
        if (!running.size) throw lostCall(context);
        await Promise.race(running.keys()).catch(() => undefined);
      }
    };
    const decided = queue.then(decide);
    queue = decided.catch(() => undefined);
    return await (
      await decided
    ).answer;
  }

  return {
    serve: (route, args, delivery) => serve(route, args, delivery).finally(() => unanswered--),
    turn: () => message?.turn,
  };
}
