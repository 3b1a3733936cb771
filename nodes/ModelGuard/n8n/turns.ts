/** Keeps each turn's budget with the execution of its top agent, and charges it for unguarded models. */

import {
  type IExecuteFunctions,
  type IRunData,
  type IRunExecutionData,
  type ISupplyDataFunctions,
  type ITaskData,
  NodeConnectionTypes,
} from 'n8n-workflow';

import { model_guard_defaults } from '../../../schemas/tables/model_guard.json';
import { executionOf, listen, storeOf, usersOfModel } from '../../shared/n8n/internals';
import { outermost, topOf, type Work, workIn } from '../../shared/n8n/work';
import type { WindDownReason, WoundDown } from '../../shared/winding';
import { type Budget, charge, type Limits, newBudget } from '../budget';
import type { ToolCall } from '../conversation';
import { isGuardsRun } from './log';

const MODEL = NodeConnectionTypes.AiLanguageModel;

export type TurnSpending = {
  budget: Budget;
  /** In sub-workflows too. */
  woundDown: WoundDown[];
  /** Sub-executions whose usage has yet to be read. */
  unread: string[];
  /** What the top agent answered, if n8n may ask it again. */
  answer?: { text: string; calls: ToolCall[]; woundDown: WindDownReason | null };
};

/** Only each agent's latest run, so that a loop leaves no finished turns behind. */
type Store = Record<string, { run: number; turns: Record<number, TurnSpending> }>;

/** The turn whose clock is running. None is, after a wait for a person's approval. */
const clocks = new WeakMap<IRunExecutionData, TurnSpending>();

/** AI Agent 3 works on its items by turns, and each is charged only for its own time. */
function switchClock(execution: IRunExecutionData, turn: TurnSpending): void {
  const running = clocks.get(execution);
  if (running === turn) return;
  const now = Date.now();
  if (running) running.budget.spent.seconds = (now - running.budget.startedAt) / 1000;
  turn.budget.startedAt = now - turn.budget.spent.seconds * 1000;
  clocks.set(execution, turn);
}

function turnsOf(work: Work): Record<number, TurnSpending> {
  const { agent, run } = topOf(work);
  const store = storeOf<Store>(work.execution, 'turns');
  const kept = Object.hasOwn(store, agent) && store[agent];
  return (store[agent] = kept && kept.run === run ? kept : { run, turns: {} }).turns;
}

/** The first guard in a turn sets its limits. A later one can only tighten those that its user has set. */
function tighten(limits: Limits, own: Limits): void {
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    if (own[name] && own[name] !== model_guard_defaults.value[name])
      limits[name] = Math.min(limits[name] || Infinity, own[name]);
  }
}

export function newTurn(limits: Limits): TurnSpending {
  return { budget: newBudget({ ...limits }, Date.now()), woundDown: [], unread: [] };
}

/** Null if the top agent has several items, and no guard of its own to say which it is on. */
export function turnOf(work: Work, limits: Limits): TurnSpending | null {
  const top = outermost(work);
  if (top.itemIndex === null) return null;
  const turn = (turnsOf(top)[top.itemIndex] ??= newTurn(limits));
  tighten(turn.budget.limits, limits);
  switchClock(top.execution, turn);
  return turn;
}

/** Has an item's clock run while its tools do. */
export function timeEachItem(context: ISupplyDataFunctions): void {
  const execution = executionOf(context);
  listen(context, 'nodeExecuteBefore', 'clocks', () => {
    const work = workIn(execution);
    const turn = work && work.itemIndex !== null && turnsOf(work)[work.itemIndex];
    if (turn) switchClock(execution, turn);
  });
}

function callerOfRun({ source }: ITaskData): string {
  return source[0]?.previousNode ?? '';
}

/** A Model Selector logs each call again, and a Model Guard has counted those behind it. */
function isUnguardedCall(runData: IRunData, node: string, run: ITaskData): boolean {
  const modelRunOf = (name: string) =>
    runData[name]?.findLast((one) => one?.inputOverride?.[MODEL]);
  if (!run.inputOverride?.[MODEL]) return false;
  for (let above: ITaskData | undefined = run; above; above = modelRunOf(callerOfRun(above))) {
    if (isGuardsRun(above)) return false;
  }
  return !Object.keys(runData).some((name) => {
    const below = name !== node && runData[name].at(-1);
    return below && below.inputOverride?.[MODEL] && callerOfRun(below) === node;
  });
}

type Logged = { promptTokens: number; completionTokens: number };

function count(turn: TurnSpending, runData: IRunData, node: string, run: ITaskData): void {
  const started = run.metadata?.subExecution?.executionId;
  if (started) turn.unread.push(started);
  if (!isUnguardedCall(runData, node, run)) return;
  const { tokenUsage, tokenUsageEstimate } = run.data?.[MODEL]?.[0]?.[0]?.json ?? {};
  const { promptTokens = 0, completionTokens = 0 } = (tokenUsage ??
    tokenUsageEstimate ??
    {}) as Partial<Logged>;
  turn.budget.spent.modelCalls++;
  charge(
    turn.budget,
    { inputTokens: promptTokens, outputTokens: completionTokens, exact: Boolean(tokenUsage) },
    null,
  );
}

/** Charges the current turn for each call that n8n logs of a model that has no guard. */
export function countUnguardedModels(context: ISupplyDataFunctions): void {
  const execution: IRunExecutionData = executionOf(context);
  const isSubWorkflow = Boolean(execution.parentExecution);
  listen(context, 'nodeExecuteAfter', 'usage', (node, run) => {
    if (!run.inputOverride?.[MODEL] && !run.metadata?.subExecution) return;
    // The run does not yet point at a guard that stands in front of its Model Selector.
    if (usersOfModel(context, callerOfRun(run)).some(({ type }) => type === context.getNode().type))
      return;
    const work = workIn(execution, run);
    const top = work && outermost(work);
    // The caller of a sub-workflow reads all of its log when it has ended.
    if (!top || top.itemIndex === null || (isSubWorkflow && top !== work)) return;
    const turn = turnsOf(top)[top.itemIndex];
    if (turn) count(turn, execution.resultData.runData, node, run);
  });
}

/** Charges the turn for the unguarded models of the sub-workflows that have ended. */
export async function readSubExecutions(
  context: ISupplyDataFunctions,
  turn: TurnSpending,
): Promise<void> {
  for (let id = turn.unread.pop(); id !== undefined; id = turn.unread.pop()) {
    const stored = await (context as unknown as IExecuteFunctions)
      .getExecutionDataById(id)
      .catch(() => undefined);
    // A workflow can be set to store no executions.
    if (!stored) turn.budget.spent.exact = false;
    const runData = stored?.resultData.runData ?? {};
    for (const [node, runs] of Object.entries(runData))
      for (const run of runs) count(turn, runData, node, run);
  }
}
