import * as fc from 'fast-check';
import { expect, test } from 'vitest';

import { charge, deadlinesOf, newBudget, shortageOf } from '../../nodes/ModelGuard/budget';
import { properties } from '../../nodes/ModelGuard/description';
import { model_guard_defaults, model_guard_texts } from '../../schemas/tables/model_guard.json';

const NO_LIMITS = { maxModelCalls: 0, maxTokens: 0, maxSeconds: 0, maxCost: 0 };
const PRICES = { inputPrice: 2, outputPrice: 10 };

test('whatever is asked, only the reply of the last call can pass a limit', async () => {
  const anyCall = fc.record({
    prompt: fc.integer({ min: 1, max: 900 }),
    reply: fc.nat(300),
    isTop: fc.boolean(),
  });
  const anyLimits = fc.record({
    maxModelCalls: fc.nat(9),
    maxTokens: fc.nat(5000),
    maxCost: fc.nat(20).map((n) => n / 1000),
  });
  const property = fc.property(fc.array(anyCall, { maxLength: 30 }), anyLimits, (calls, limits) => {
    const budget = newBudget({ ...NO_LIMITS, ...limits }, 0);
    for (const { prompt, reply, isTop } of calls) {
      if (shortageOf(budget, { promptTokens: prompt, prices: PRICES, isTop, now: 0 })?.isSpent)
        continue;
      budget.spent.modelCalls++;
      charge(budget, { inputTokens: prompt, outputTokens: reply, exact: true }, PRICES);
      const { modelCalls, inputTokens, outputTokens, cost } = budget.spent;
      expect(modelCalls).toBeLessThanOrEqual((limits.maxModelCalls || Infinity) - (isTop ? 0 : 1));
      expect(inputTokens + outputTokens - reply).toBeLessThanOrEqual(limits.maxTokens || Infinity);
      expect((cost ?? 0) - reply / 1e5).toBeLessThanOrEqual((limits.maxCost || Infinity) + 1e-12);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
});

test('a cost is unknown until there is a price, and an unpriced call is never free', () => {
  const budget = newBudget(NO_LIMITS, 0);
  const million = { inputTokens: 1e6, outputTokens: 0, exact: true };
  charge(budget, million, null);
  expect(budget.spent.cost).toBeNull();
  charge(budget, million, PRICES);
  charge(budget, million, { inputPrice: 1, outputPrice: 1 });
  expect(budget.spent).toMatchObject({ cost: 2 + 2 + 1, costIsGuessed: true });
});

test('a specialist must end before its orchestrator, and that before the time-out', () => {
  const budget = newBudget(NO_LIMITS, 0);
  expect(deadlinesOf(budget, true)).toEqual({ answerBy: Infinity, startBy: Infinity });
  expect(deadlinesOf(budget, true, 105_000)).toEqual({ answerBy: 100_000, startBy: 90_000 });
  expect(deadlinesOf(budget, false, 105_000)).toEqual({ answerBy: 90_000, startBy: 80_000 });
  budget.limits = { ...NO_LIMITS, maxSeconds: 20 };
  expect(deadlinesOf(budget, true, 105_000).answerBy).toBe(20_000);
});

test('both languages have the same placeholders', () => {
  for (const { en, es } of Object.values(model_guard_texts.value)) {
    expect(es.match(/\{\w+\}/g)?.sort()).toEqual(en.match(/\{\w+\}/g)?.sort());
  }
});

test("the editor's defaults are those of the table", () => {
  expect(Object.fromEntries(properties.map((p) => [p.name, p.default]))).toEqual(
    model_guard_defaults.value,
  );
});
