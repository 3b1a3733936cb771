/** Writes each model call into the execution. schemas/model-log.schema.json fixes the format. */

import { type ISupplyDataFunctions, type ITaskData, NodeConnectionTypes } from 'n8n-workflow';

import { banner } from '../../shared/n8n/banner';
import { loggerFor, runsOf } from '../../shared/n8n/internals';
import { pluggedInto } from '../../shared/n8n/kinds';
import type { Top } from '../../shared/n8n/work';
import { whyWoundDown, type WindDownReason, type WoundDown } from '../../shared/winding';
import type { Limits, Spent, Usage } from '../budget';
import type { Purpose } from '../steering';

const MODEL = NodeConnectionTypes.AiLanguageModel;

export type Opening = {
  agent: string;
  top: Top;
  iteration: number;
  purpose: Purpose;
  reason: WindDownReason | null;
};
export type Closing = {
  stop: 'answer' | 'tool_call' | 'token_limit' | 'time_limit' | 'error';
  finishReason: string | null;
  usage: Usage | null;
  spent: Spent;
  limits: Limits;
  woundDown: WoundDown[];
};
export type ModelCallEntry = { format: 1; model: string; run: number | null } & Opening & Closing;

const PURPOSES = {
  request: 'Passed on',
  correction: 'Corrected',
  wind_down: 'Wound down',
  fallback: 'Gave the fallback answer',
};

export function isGuardsRun({ inputOverride }: ITaskData): boolean {
  return inputOverride?.[MODEL]?.[0]?.[0]?.json.purpose !== undefined;
}

function inWords({ purpose, reason, spent, limits }: ModelCallEntry): string {
  const of = (used: number, limit: number, unit: string) =>
    `${used.toLocaleString('en')}${limit ? ` of ${limit.toLocaleString('en')}` : ''} ${unit}`;
  const cause =
    reason &&
    (purpose === 'correction' ? ` for ${reason}` : `, because ${whyWoundDown(reason, 'en')}`);
  return [
    PURPOSES[purpose] + (cause ?? ''),
    of(spent.modelCalls, limits.maxModelCalls, 'calls'),
    of(spent.inputTokens + spent.outputTokens, limits.maxTokens, 'tokens'),
    ...(spent.cost === null
      ? []
      : [`cost ${spent.cost.toPrecision(3)}${limits.maxCost ? ` of ${limits.maxCost}` : ''}`]),
  ].join(' · ');
}

/** The model's runs that already point at a run of the guard. n8n points them all at the first. */
const adopted = new WeakSet<ITaskData>();

/** Starts a run of the guard, and returns what ends it. */
export function openRun(
  context: ISupplyDataFunctions,
  opening: Opening,
): (closing: Closing) => void {
  const own = context.getNextRunIndex();
  const guard = context.getNode().name;
  // Nearest first. A Model Selector behind the guard logs the calls of some providers only.
  const behind = pluggedInto(context, guard, MODEL, -1)
    .reverse()
    .map(({ name }) => ({ model: name, mark: runsOf(context, name).length }));
  const { agent, purpose } = opening;
  const log = loggerFor(context, MODEL, { agent, purpose });
  return (closing) => {
    const ended = behind.map(({ model, mark }) => {
      const hasEnded = (run: ITaskData, at: number) =>
        at >= mark && run.executionStatus !== 'running' && !adopted.has(run);
      return {
        model,
        run: purpose === 'fallback' ? -1 : runsOf(context, model).findIndex(hasEnded),
      };
    });
    const { model, run } = ended.find((found) => found.run >= 0) ?? ended[0];
    if (run >= 0) {
      adopted.add(runsOf(context, model)[run]);
      runsOf(context, model)[run].source = [{ previousNode: guard, previousNodeRun: own }];
    }
    const entry: ModelCallEntry = structuredClone({
      format: 1,
      ...opening,
      model,
      run: run < 0 ? null : run,
      ...closing,
    });
    log.addExecutionHints(banner(inWords(entry), opening.reason ? 'warning' : 'info'));
    log.addOutputData(MODEL, own, [[{ json: entry }]]);
  };
}
