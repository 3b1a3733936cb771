import type { INodeProperties } from 'n8n-workflow';

import { model_guard_defaults, model_guard_texts } from '../../schemas/tables/model_guard.json';
import { language } from '../shared/properties';

export const NUMBERS = {
  maxModelCalls: {
    label: 'Max Model Calls',
    help: 'How many model calls one item may cause, in the top agent and all that it calls. On a specialist, too, this is the limit for all. Use 0 for no limit.',
  },
  maxTokens: {
    label: 'Max Tokens',
    help: 'How many tokens those calls may use, prompts and replies together. Use 0 for no limit.',
  },
  maxSeconds: {
    label: 'Max Seconds',
    help: "How long one item may take. With 0, the agent answers a little before the workflow's time-out, if it has one.",
  },
  maxCost: {
    label: 'Max Cost',
    help: 'What one item may cost, in the currency of the prices below. Use 0 for no limit.',
  },
  inputPrice: {
    label: 'Input Price',
    help: 'What a million tokens of prompt cost with this model',
  },
  outputPrice: {
    label: 'Output Price',
    help: 'What a million tokens of reply cost with this model',
  },
} as const;

export type NumberName = keyof typeof NUMBERS;

function number(name: NumberName): INodeProperties {
  const { label, help } = NUMBERS[name];
  const initial = model_guard_defaults.value[name];
  return {
    displayName: label,
    name,
    type: 'number',
    default: initial,
    typeOptions: { minValue: 0 },
    description: help,
  };
}

export const properties: INodeProperties[] = [
  ...(Object.keys(NUMBERS) as NumberName[]).map(number),
  {
    displayName: 'Fallback Answer',
    name: 'fallbackAnswer',
    type: 'string',
    default: '',
    typeOptions: { rows: 2 },
    placeholder: `e.g. ${model_guard_texts.value.fallback_answer.en}`,
    description:
      'What the agent answers when its model cannot. Leave it empty for an apology in the language below.',
  },
  {
    ...language,
    description: 'The language of the fallback answer, and of what the model is told',
  },
];
