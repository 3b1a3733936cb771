/** Finds the ways in which a tool ended badly, where n8n still calls its run a success. */

import {
  type IExecuteFunctions,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
} from 'n8n-workflow';

import { ending_keys } from '../../../schemas/tables/envelopes.json';
import { token_limit_endings } from '../../../schemas/tables/guard.json';
import type { Route } from '../route';
import { runsOf } from './internals';
import { pluggedInto } from './kinds';

type Context = IExecuteFunctions | ISupplyDataFunctions;
type Generation = { text: string; generationInfo?: Record<string, unknown> };

/** Workflow and Code tools return their failures as text. */
export function isFailureText(value: unknown): boolean {
  return (
    typeof value === 'string' && /^(There was an error|Error during node execution):/.test(value)
  );
}

/** How many runs each model of a specialist has had, before the specialist is started. */
export function markModels(context: Context, { node }: Route): Record<string, number> {
  const models = pluggedInto(context, node, NodeConnectionTypes.AiLanguageModel, -1);
  return Object.fromEntries(models.map(({ name }) => [name, runsOf(context, name).length]));
}

function isCut({ generationInfo = {} }: Generation): boolean {
  return ending_keys.value.some((key) =>
    token_limit_endings.value.includes(String(generationInfo?.[key]).toLowerCase()),
  );
}

/**
 * The texts that the token limit has cut since `markModels`. Calls to one model may overlap, so
 * only a text can tell which reply it was.
 */
export function cutTexts(context: Context, marks: Record<string, number>): string[] {
  return Object.entries(marks)
    .flatMap(([model, mark]) => runsOf(context, model).slice(mark))
    .flatMap(({ data }) => {
      const response = data?.[NodeConnectionTypes.AiLanguageModel]?.[0]?.[0]?.json.response;
      return (response as { generations?: Generation[][] } | undefined)?.generations?.flat() ?? [];
    })
    .filter(isCut)
    .map(({ text }) => text);
}
