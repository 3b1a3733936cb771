/** Reads the Model Guard's parameters. */

import type { ISupplyDataFunctions } from 'n8n-workflow';

import { model_guard_defaults } from '../../../schemas/tables/model_guard.json';
import { checkLanguage, type Language } from '../../shared/contract';
import { checked } from '../../shared/n8n/errors';
import { unusable, withSetting } from '../../shared/settings';
import { show } from '../../shared/values';
import type { Limits, Prices } from '../budget';
import { type NumberName, NUMBERS } from '../description';

export type Settings = {
  limits: Limits;
  prices: Prices | null;
  language: Language;
  fallbackAnswer: string;
};

export function readSettings(context: ISupplyDataFunctions, itemIndex: number): Settings {
  const read = (name: keyof typeof model_guard_defaults.value): unknown =>
    context.getNodeParameter(name, itemIndex, model_guard_defaults.value[name]);
  const number = (name: NumberName) => {
    const setting = read(name);
    // n8n's variables are always text, so an expression may give "3".
    const value = typeof setting === 'string' && setting.trim() ? Number(setting) : setting;
    if (typeof value === 'number' && Number.isFinite(value) && value >= 0) return value;
    throw unusable(NUMBERS[name].label, `It must be a number from 0, but it is ${show(setting)}.`);
  };

  return checked(context, () => {
    const limits = {
      maxModelCalls: number('maxModelCalls'),
      maxTokens: number('maxTokens'),
      maxSeconds: number('maxSeconds'),
      maxCost: number('maxCost'),
    };
    const prices = { inputPrice: number('inputPrice'), outputPrice: number('outputPrice') };
    const hasPrices = prices.inputPrice > 0 && prices.outputPrice > 0;
    if (!hasPrices && (limits.maxCost || prices.inputPrice || prices.outputPrice)) {
      const parameter = NUMBERS[prices.inputPrice ? 'outputPrice' : 'inputPrice'].label;
      throw unusable(parameter, 'A cost needs both prices, each for a million tokens.');
    }
    const fallbackAnswer = read('fallbackAnswer') ?? '';
    if (typeof fallbackAnswer !== 'string')
      throw unusable('Fallback Answer', `It must be a text, but it is ${show(fallbackAnswer)}.`);
    const language = withSetting('Language', () => checkLanguage(read('language')));
    return {
      limits,
      prices: hasPrices ? prices : null,
      language,
      fallbackAnswer: fallbackAnswer.trim(),
    };
  });
}
