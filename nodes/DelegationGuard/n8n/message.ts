/** Finds the customer message that a call serves, across agents and sub-workflows, for Run Once. */

import type {
  IExecuteData,
  IExecuteFunctions,
  IPairedItemData,
  IRunExecutionData,
  ISourceData,
  ISupplyDataFunctions,
} from 'n8n-workflow';

import type { RunsOnce } from '../referees/referee';
import { setupError } from './errors';
import { callerOf, executionOf, requestOf, stepOf, waitingIn } from './internals';
import { AGENT } from './kinds';

type Context = IExecuteFunctions | ISupplyDataFunctions;
/** An agent that is a step of its workflow, and the item that it is on, if that is known. */
type Work = { step: IExecuteData; itemIndex: number | null };

/** Executions that have a guard, by id. A sub-workflow runs in the process of its caller. */
const guarded = new Map<string, WeakRef<IRunExecutionData>>();
const finished = new FinalizationRegistry(
  (id: string) => guarded.get(id)?.deref() ?? guarded.delete(id),
);
/** The work of an agent that invokes its tools itself, of which n8n keeps no record. */
const inlineWork = new WeakMap<IRunExecutionData, Work>();

/** Lets the guards under this one find the message. Returns what ends that, for AI Agent 2. */
export function shareMessage(context: Context, itemIndex?: number | null) {
  const execution = executionOf(context);
  if (!execution) return undefined;
  const id = context.getExecutionId();
  if (guarded.get(id)?.deref() !== execution) {
    guarded.set(id, new WeakRef(execution));
    finished.register(execution, id);
  }
  const caller = callerOf(context as ISupplyDataFunctions);
  if (itemIndex === undefined || caller?.type !== AGENT || caller.typeVersion >= 3)
    return undefined;
  inlineWork.set(execution, { step: stepOf(context), itemIndex });
  return () => Promise.resolve(void inlineWork.delete(execution));
}

function workIn(execution: IRunExecutionData): Work | undefined {
  const step = waitingIn(execution).find(
    (waiting) => waiting.node.type === AGENT && requestOf(waiting),
  );
  if (!step) return inlineWork.get(execution);
  const { runData } = execution.resultData;
  const pending = requestOf(step)?.actions.find(
    ({ nodeName, runIndex }) => !runData[nodeName][runIndex].data?.ai_tool,
  );
  return { step, itemIndex: pending?.action.metadata.itemIndex ?? 0 };
}

/**
 * Follows an item back through the steps that turn each item into one item, so that two agents in
 * a row share a message. A step that splits, merges, drops or loops makes messages of its own.
 */
function originOf(
  { resultData: { runData } }: IRunExecutionData,
  start: ISourceData | null | undefined,
  itemIndex: number,
): string {
  const runAt = (source: ISourceData) =>
    runData[source.previousNode]?.[source.previousNodeRun ?? 0];
  const outputAt = (source: ISourceData) =>
    runAt(source)?.data?.main?.[source.previousNodeOutput ?? 0] ?? [];
  let [source, index] = [start, itemIndex];
  while (source) {
    const run = runAt(source);
    const [before, ...others] = run?.source ?? [];
    const link = outputAt(source)[index]?.pairedItem as IPairedItemData | undefined;
    const made = run?.data?.main?.reduce((total, items) => total + (items?.length ?? 0), 0);
    const isSamePass = (before?.previousNodeRun ?? 0) === (source.previousNodeRun ?? 0);
    if (
      !before ||
      others.length ||
      !isSamePass ||
      made !== outputAt(before).length ||
      link?.item === undefined
    )
      break;
    [source, index] = [before, link.item];
  }
  return JSON.stringify([
    source?.previousNode,
    source?.previousNodeRun ?? 0,
    source?.previousNodeOutput ?? 0,
    index,
  ]);
}

export function runsOnceOf(context: Context): RunsOnce {
  let execution = executionOf(context) as IRunExecutionData;
  const step = stepOf(context);
  let work = workIn(execution) ?? { step, itemIndex: step.data.main?.[0]?.length === 1 ? 0 : null };
  for (;;) {
    const caller = guarded.get(execution.parentExecution?.executionId ?? '')?.deref();
    const callersWork = caller && workIn(caller);
    if (!caller || !callersWork) break;
    [execution, work] = [caller, callersWork];
  }
  if (work.itemIndex === null) {
    throw setupError(
      context,
      `Run Once cannot tell which item "${work.step.node.name}" is on. Put Loop Over Items before that agent`,
    );
  }
  // The context is stored with the execution, so it outlasts a Wait and a change of worker.
  const { contextData } = execution.executionData as NonNullable<
    IRunExecutionData['executionData']
  >;
  const messages = (contextData['hardwall:runOnce'] ??= {}) as Record<string, RunsOnce>;
  return (messages[originOf(execution, work.step.source?.main[0], work.itemIndex)] ??= {});
}
