/** What a turn may spend and has spent. It is plain JSON, so n8n can store it. */

import type { WindDownReason } from '../shared/winding';

/** A zero sets no limit. */
export type Limits = {
  maxModelCalls: number;
  maxTokens: number;
  maxSeconds: number;
  maxCost: number;
};

/** For a million tokens. */
export type Prices = { inputPrice: number; outputPrice: number };

type Tokens = { inputTokens: number; outputTokens: number };

/** `exact` is false where a provider gave no count, and an estimate stands in. */
export type Usage = Tokens & { exact: boolean };

export type Spent = Usage & {
  modelCalls: number;
  /** Null until a price is known. */
  cost: number | null;
  /** Whether some calls had no price of their own, and were charged at the turn's highest. */
  costIsGuessed: boolean;
  seconds: number;
};

export type Budget = {
  limits: Limits;
  spent: Spent;
  startedAt: number;
  highestPrices: Prices | null;
  /** What the calls with no price of their own have used. */
  unpriced: Tokens;
  /** The cost of all other calls. */
  pricedCost: number;
  /** The estimated prompts of the calls that have not come back. */
  tokensInFlight: number;
  /** What the latest call used beyond the estimate of its prompt. */
  overrun: Tokens;
  /** The top agent's latest call. As much is kept back from specialists, so that it can answer. */
  topCall: Tokens & { milliseconds: number };
};

/** `isSpent` means that this call cannot be made, and otherwise that it must be the last. */
export type Shortage = { reason: WindDownReason; isSpent: boolean };

export function newBudget(limits: Limits, now: number): Budget {
  const usage = { inputTokens: 0, outputTokens: 0 };
  return {
    limits,
    spent: { modelCalls: 0, ...usage, exact: true, cost: null, costIsGuessed: false, seconds: 0 },
    startedAt: now,
    highestPrices: null,
    unpriced: usage,
    pricedCost: 0,
    tokensInFlight: 0,
    overrun: { ...usage },
    topCall: { ...usage, milliseconds: 0 },
  };
}

function costOf({ inputTokens, outputTokens }: Tokens, prices: Prices): number {
  return (inputTokens * prices.inputPrice + outputTokens * prices.outputPrice) / 1e6;
}

/** Counts a call's tokens. An unknown price is taken to be the highest known, and never zero. */
export function charge(budget: Budget, usage: Usage, prices: Prices | null): void {
  const { spent, unpriced, highestPrices: known } = budget;
  for (const total of prices ? [spent] : [spent, unpriced]) {
    total.inputTokens += usage.inputTokens;
    total.outputTokens += usage.outputTokens;
  }
  spent.exact &&= usage.exact;
  if (prices) {
    budget.pricedCost += costOf(usage, prices);
    budget.highestPrices = {
      inputPrice: Math.max(prices.inputPrice, known?.inputPrice ?? 0),
      outputPrice: Math.max(prices.outputPrice, known?.outputPrice ?? 0),
    };
  }
  if (!budget.highestPrices) return;
  spent.cost = budget.pricedCost + costOf(unpriced, budget.highestPrices);
  spent.costIsGuessed = unpriced.inputTokens + unpriced.outputTokens > 0;
}

/**
 * The moment by which an agent must have its answer, and the one after which it starts no more
 * work. `timeOut` is when n8n would cancel the execution.
 */
export function deadlinesOf(
  { limits, startedAt, topCall }: Budget,
  isTop: boolean,
  timeOut = Infinity,
) {
  // The nodes after the agent need a moment to deliver its answer.
  const margin = Math.min(5000, Math.max(500, (timeOut - startedAt) / 10));
  const end = Math.min(
    timeOut - margin,
    limits.maxSeconds ? startedAt + limits.maxSeconds * 1000 : Infinity,
  );
  if (end === Infinity) return { answerBy: end, startBy: end };
  const allowed = Math.max(0, end - startedAt);
  const oneCall = Math.min(allowed / 3, Math.max(allowed / 10, topCall.milliseconds * 1.5));
  const answerBy = isTop ? end : end - oneCall;
  return { answerBy, startBy: answerBy - oneCall };
}

export type Plan = {
  promptTokens: number;
  prices: Prices | null;
  isTop: boolean;
  now: number;
  timeOut?: number;
};

/** What stands in the way of a call, the gravest first. */
export function shortageOf(
  budget: Budget,
  { promptTokens, prices, isTop, now, timeOut }: Plan,
): Shortage | null {
  const { limits, spent, tokensInFlight, overrun, topCall } = budget;
  const keptBack = isTop ? { inputTokens: 0, outputTokens: 0 } : topCall;
  const rates = prices ?? budget.highestPrices ?? { inputPrice: 0, outputPrice: 0 };
  const asCost = (inputTokens: number, outputTokens = 0) =>
    costOf({ inputTokens, outputTokens }, rates);
  const { answerBy, startBy } = deadlinesOf(budget, isTop, timeOut);
  const measures = [
    {
      reason: 'max_model_calls',
      limit: limits.maxModelCalls,
      used: spent.modelCalls + (isTop ? 0 : 1),
      prompt: 1,
      whole: 1,
    },
    {
      reason: 'max_tokens',
      limit: limits.maxTokens,
      used:
        spent.inputTokens +
        spent.outputTokens +
        tokensInFlight +
        keptBack.inputTokens +
        keptBack.outputTokens,
      prompt: promptTokens,
      whole: promptTokens + overrun.inputTokens + overrun.outputTokens,
    },
    {
      reason: 'max_cost',
      limit: limits.maxCost,
      used:
        (spent.cost ?? 0) + asCost(tokensInFlight + keptBack.inputTokens, keptBack.outputTokens),
      prompt: asCost(promptTokens),
      whole: asCost(promptTokens + overrun.inputTokens, overrun.outputTokens),
    },
  ] as const;
  const short: Shortage[] = measures
    .filter(({ limit, used, whole }) => limit && used + 2 * whole > limit)
    // A specialist's reply must not eat into what is kept back.
    .map(({ reason, limit, used, prompt, whole }) => ({
      reason,
      isSpent: used + (isTop ? prompt : whole) > limit,
    }));
  if (now >= startBy) short.push({ reason: 'max_seconds', isSpent: now >= answerBy });
  return short.find(({ isSpent }) => isSpent) ?? short.at(0) ?? null;
}
