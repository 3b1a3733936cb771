/** Puts a chat model behind a turn's budget and the guard's log, for one request of an agent. */

import type { ISupplyDataFunctions } from 'n8n-workflow';

import { finishReasonIn, isTokenLimit } from '../../shared/endings';
import { timeOutOf } from '../../shared/n8n/internals';
import type { Tool } from '../../shared/n8n/tools';
import { charge, deadlinesOf, type Prices, shortageOf, type Usage } from '../budget';
import { estimateTokens, type Message } from '../conversation';
import { isAnswer } from '../faults';
import type { Model } from '../steering';
import {
  type ChatModel,
  type Config,
  modelMessage,
  type Runnable,
  speakerFor,
  withoutTools,
} from './langchain';
import { type Closing, type Opening, openRun } from './log';
import type { TurnSpending } from './turns';

/** The schema of a tool's arguments, which is not worth writing out to measure. */
const TOKENS_PER_TOOL = 40;

export type Metering = {
  model: ChatModel;
  /** The model as the agent bound it. */
  bound: Runnable;
  tools: Tool[];
  messages: Message[];
  config: Config;
  turn: TurnSpending;
  isTop: boolean;
  prices: Prices | null;
  about: Pick<Opening, 'agent' | 'top' | 'iteration'>;
};

export function finishReasonOf({ response_metadata, additional_kwargs }: Message): string | null {
  return finishReasonIn(response_metadata) ?? finishReasonIn(additional_kwargs);
}

function usageOf(reply: Message, promptTokens: number): Usage {
  const {
    input_tokens: input = 0,
    output_tokens: output = 0,
    total_tokens: total = 0,
  } = reply.usage_metadata ?? {};
  if (!input && !output)
    return { inputTokens: promptTokens, outputTokens: estimateTokens([reply]), exact: false };
  // Gemini counts its thinking in the total only.
  return { inputTokens: input, outputTokens: Math.max(output, total - input), exact: true };
}

/** Some providers' clients go on waiting after their signal has been aborted. */
function untilAborted<Result>(
  work: Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal?.reason as Error);
    signal?.addEventListener('abort', stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', stop));
  });
}

export function meter(
  context: ISupplyDataFunctions,
  metering: Metering,
): Model & { finish(reply: Message): Promise<void> } {
  const { model, bound, tools, messages, config, turn, isTop, prices, about } = metering;
  const { budget } = turn;
  const timeOut = timeOutOf(context);
  const speaker = speakerFor(model, messages, config);
  const toolTokens = tools.reduce(
    (total, { description = '' }) => total + TOKENS_PER_TOOL + Math.ceil(description.length / 4),
    0,
  );
  let latest: Message | undefined;
  // A prompt is measured against the budget, and then charged to it.
  const estimates = new Map<Message[], number>();
  function tokensOf(sent: Message[]): number {
    const tokens = estimates.get(sent) ?? estimateTokens(sent) + toolTokens;
    estimates.set(sent, tokens);
    return tokens;
  }

  function open(purpose: Opening['purpose'], reason: Opening['reason']) {
    const close = openRun(context, { ...about, purpose, reason });
    return (ending: Pick<Closing, 'stop' | 'finishReason' | 'usage'>) => {
      budget.spent.seconds = (Date.now() - budget.startedAt) / 1000;
      close({ ...ending, spent: budget.spent, limits: budget.limits, woundDown: turn.woundDown });
    };
  }

  return {
    shortage: (sent) =>
      shortageOf(budget, {
        promptTokens: tokensOf(sent),
        prices,
        isTop,
        now: Date.now(),
        timeOut,
      }),

    async send(sent, purpose, reason) {
      const close = open(purpose, reason);
      const promptTokens = tokensOf(sent);
      const startedAt = Date.now();
      const left = deadlinesOf(budget, isTop, timeOut).answerBy - startedAt;
      // A longer time than 2^31 milliseconds would fire at once.
      const timer = left < 2 ** 31 ? AbortSignal.timeout(Math.max(0, Math.ceil(left))) : undefined;
      const signal = timer ? AbortSignal.any([timer, config.signal ?? timer]) : config.signal;
      const isWindDown = purpose === 'wind_down';
      const runnable = isWindDown ? withoutTools(model, tools) : bound;

      budget.spent.modelCalls++;
      budget.tokensInFlight += promptTokens;
      const [ending] = await Promise.allSettled([
        untilAborted(speaker.call(runnable, sent, signal, !isWindDown), timer),
      ]);
      budget.tokensInFlight -= promptTokens;
      if (ending.status === 'rejected') {
        const isLate = timer?.aborted === true;
        // A provider bills a prompt that it was still working on, and not one that it rejected.
        const usage = isLate ? { inputTokens: promptTokens, outputTokens: 0, exact: false } : null;
        if (usage) charge(budget, usage, prices);
        close({ stop: isLate ? 'time_limit' : 'error', finishReason: null, usage });
        if (isLate) return null;
        throw ending.reason;
      }
      latest = ending.value;
      const usage = usageOf(latest, promptTokens);
      charge(budget, usage, prices);
      const inputTokens = Math.max(0, usage.inputTokens - promptTokens);
      budget.overrun = { inputTokens, outputTokens: usage.outputTokens };
      const milliseconds = Date.now() - startedAt;
      if (isTop)
        budget.topCall = {
          ...budget.overrun,
          inputTokens: promptTokens + inputTokens,
          milliseconds,
        };
      const finishReason = finishReasonOf(latest);
      const stop = isAnswer(latest) ? 'answer' : 'tool_call';
      close({ stop: isTokenLimit(finishReason) ? 'token_limit' : stop, finishReason, usage });
      return latest;
    },

    write(text, calls, reason) {
      open('fallback', reason)({ stop: 'answer', finishReason: null, usage: null });
      return modelMessage(model, text, calls);
    },

    finish: (reply) => speaker.finish(reply, reply === latest),
  };
}
