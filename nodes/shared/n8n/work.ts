/** Finds the turn that a call belongs to: the top agent's work on one item, across sub-workflows. */

import type { IExecuteData, IRunExecutionData, ITaskData } from 'n8n-workflow';

import { type Context, executionOf, requestOf, stepOf, waitingIn } from './internals';
import { AGENT } from './kinds';

/** An agent that is a step of its workflow, and the item that it is on, if that is known. */
export type Work = { execution: IRunExecutionData; step: IExecuteData; itemIndex: number | null };

/** How a log names that work. */
export type Top = { agent: string; run: number; item: number | null };

/** Executions that have a guard, by id. A sub-workflow runs in the process of its caller. */
const guarded = new Map<string, WeakRef<IRunExecutionData>>();
const finished = new FinalizationRegistry(
  (id: string) => guarded.get(id)?.deref() ?? guarded.delete(id),
);
/** The work of an agent that invokes its tools itself, of which n8n keeps no record. */
const inlineWork = new WeakMap<IRunExecutionData, Work>();

/** Lets the guards of this execution's sub-workflows find it. */
export function shareExecution(context: Context): void {
  const execution = executionOf(context);
  const id = context.getExecutionId();
  if (guarded.get(id)?.deref() === execution) return;
  guarded.set(id, new WeakRef(execution));
  finished.register(execution, id);
}

/** Says which item the running step is on, for the guards under it, until `endWork`. */
export function beginWork(context: Context, itemIndex: number | null): Work {
  const work = { execution: executionOf(context), step: stepOf(context), itemIndex };
  inlineWork.set(work.execution, work);
  return work;
}

export function endWork(context: Context): Promise<void> {
  inlineWork.delete(executionOf(context));
  return Promise.resolve();
}

/** What an execution's agent is on while its tools run, or when it started a run that has just `ended`. */
export function workIn(execution: IRunExecutionData, ended?: ITaskData): Work | undefined {
  const step = waitingIn(execution).find(
    (waiting) => waiting.node.type === AGENT && requestOf(waiting),
  );
  if (!step) return inlineWork.get(execution);
  const { runData } = execution.resultData;
  const unfinished = (requestOf(step)?.actions ?? []).filter(({ nodeName, runIndex }) => {
    const run = runData[nodeName][runIndex];
    return !run.data?.ai_tool || run.executionIndex === ended?.executionIndex;
  });
  // The engine of n8n 1 and early 2 runs a message's calls last to first.
  const isFirstQueued = waitingIn(execution).some(
    (waiting) =>
      waiting.node.name === unfinished[0]?.nodeName &&
      waiting.runIndex === unfinished[0].runIndex &&
      !requestOf(waiting),
  );
  const pending = unfinished.at(isFirstQueued ? -1 : 0);
  return { execution, step, itemIndex: pending?.action.metadata.itemIndex ?? 0 };
}

/** The work in this execution that a guard's call serves. */
export function workOf(context: Context): Work {
  const execution = executionOf(context);
  const step = stepOf(context);
  return (
    workIn(execution) ?? {
      execution,
      step,
      itemIndex: step.data.main?.[0]?.length === 1 ? 0 : null,
    }
  );
}

/** The execution that started this one, if it has a guard. */
export function callingExecution({ parentExecution }: IRunExecutionData) {
  return guarded.get(parentExecution?.executionId ?? '')?.deref();
}

/** The same work, or the one for which an agent of another workflow had it done. */
export function outermost(work: Work): Work {
  const caller = callingExecution(work.execution);
  const outer = caller && workIn(caller);
  return outer ? outermost(outer) : work;
}

export function topOf({ execution, step, itemIndex }: Work): Top {
  // n8n records an agent's run only when it has ended.
  const run = execution.resultData.runData[step.node.name]?.length ?? 0;
  return { agent: step.node.name, run, item: itemIndex };
}
