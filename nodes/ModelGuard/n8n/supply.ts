/** Gives an agent its chat model with the guard inside, and works out whose each request is. */

import {
  type INode,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  type SupplyData,
} from 'n8n-workflow';

import { isTokenLimit } from '../../shared/endings';
import { agentOf, batchOf, batchSizeOf, maxIterationsOf, promptOf } from '../../shared/n8n/agents';
import { keepItemsApart, nextItem } from '../../shared/n8n/batches';
import { setupError } from '../../shared/n8n/errors';
import { evidenceSince } from '../../shared/n8n/evidence';
import { callerOf, executionOf, requestOf, stepOf } from '../../shared/n8n/internals';
import { AGENT } from '../../shared/n8n/kinds';
import { reportsFor } from '../../shared/n8n/reports';
import type { Tool } from '../../shared/n8n/tools';
import {
  beginWork,
  callingExecution,
  endWork,
  outermost,
  shareExecution,
  topOf,
  workOf,
} from '../../shared/n8n/work';
import type { WoundDown } from '../../shared/winding';
import { type Conversation, type Message, readConversation } from '../conversation';
import { isAnswer, wordsOf } from '../faults';
import { steer } from '../steering';
import { type ChatModel, type Config, modelMessage, type Prompt, type Runnable } from './langchain';
import { finishReasonOf, meter } from './metering';
import { readSettings } from './settings';
import { toleranceOf } from './tolerance';
import {
  countUnguardedModels,
  newTurn,
  readSubExecutions,
  timeEachItem,
  type TurnSpending,
  turnOf,
} from './turns';

/** What an agent has bound for one of its items. */
type Binding = {
  agent: INode;
  model: ChatModel;
  bound: Runnable;
  tools: Tool[];
  countedItem: number;
  ownTurn?: TurnSpending;
};

/** The items of one batch are prepared at once, so they may be bound in any order. */
function itemOf(
  context: ISupplyDataFunctions,
  { agent, countedItem }: Binding,
  task: string,
): number {
  const { length } = batchOf(context, agent);
  const size = length > 1 ? batchSizeOf(context, agent) : 1;
  if (!(size > 1)) return countedItem;
  const start = countedItem - (countedItem % size);
  const batch = Array.from({ length: Math.min(size, length - start) }, (_, at) => start + at);
  return (
    [countedItem, ...batch].find((index) => promptOf(context, agent, index) === task) ?? countedItem
  );
}

/** From 1. AI Agent 3 recalls each call as a message of its own, so only its own count is right. */
function iterationOf(
  context: ISupplyDataFunctions,
  agent: INode,
  { rounds }: Conversation,
): number {
  if (agent.typeVersion < 3) return rounds + 1;
  const step = stepOf(context);
  return (step.node.name === agent.name ? (requestOf(step)?.metadata.iterationCount ?? 0) : 0) + 1;
}

/** Tells the Delegation Guard above a specialist, in this workflow or its caller, how it ended. */
function report(
  context: ISupplyDataFunctions,
  agent: INode,
  reply: Message,
  woundDown: WoundDown | null,
): void {
  const own = executionOf(context);
  const reader = agent.type === AGENT ? callingExecution(own) : own;
  if (!reader) return;
  reportsFor(reader).add({
    agent: agent.name,
    executionId: context.getExecutionId(),
    text: wordsOf(reply),
    isCut: isTokenLimit(finishReasonOf(reply)),
    woundDown,
    evidence: () => evidenceSince(context, agent.name, {}),
  });
}

async function answer(
  context: ISupplyDataFunctions,
  binding: Binding,
  messages: Message[],
  config: Config,
): Promise<Message> {
  const { agent, model, bound, tools } = binding;
  const conversation = readConversation(messages);
  const itemIndex = itemOf(context, binding, conversation.task);
  const { limits, prices, ...wording } = readSettings(context, itemIndex);
  const work = agent.type === AGENT ? beginWork(context, itemIndex) : workOf(context);
  const isTop = agent.type === AGENT && outermost(work) === work;
  const turn = turnOf(work, limits) ?? (binding.ownTurn ??= newTurn(limits));
  await readSubExecutions(context, turn);

  const iteration = iterationOf(context, agent, conversation);
  const about = { agent: agent.name, top: topOf(work), iteration };
  const metered = meter(context, {
    model,
    bound,
    tools,
    messages,
    config,
    turn,
    isTop,
    prices,
    about,
  });
  const request = {
    messages,
    conversation,
    tools,
    itemIndex,
    isLastIteration: iteration >= maxIterationsOf(context, agent),
    tolerance: toleranceOf(context, agent),
    ...wording,
  };
  // AI Agent 3 asks again for a finished item for as long as any other item goes on. That must
  // not cost the item its answer.
  const isAskedAgain = isTop && agent.typeVersion >= 3 && batchOf(context, agent).length > 1;
  const kept = isAskedAgain && turn.answer;
  const { reply, woundDown } =
    kept && (kept.woundDown || metered.shortage(messages))
      ? { reply: modelMessage(model, kept.text, kept.calls), woundDown: kept.woundDown }
      : await steer(request, metered);
  if (isAskedAgain && isAnswer(reply))
    turn.answer = { text: reply.text, calls: reply.tool_calls ?? [], woundDown };
  const stopped =
    woundDown && !isTop ? { agent: agent.name, reason: woundDown, reported: false } : null;
  if (stopped) turn.woundDown.push(stopped);
  if (isAnswer(reply)) report(context, agent, reply, stopped);
  await metered.finish(reply);
  return reply;
}

export async function supplyModel(
  context: ISupplyDataFunctions,
  itemIndex: number,
): Promise<SupplyData> {
  const { name, type } = context.getNode();
  if (callerOf(context)?.type === type) {
    throw setupError(
      context,
      `"${name}" is behind another Model Guard, which would count each call twice. Remove one of them`,
    );
  }
  const agent = agentOf(context);
  readSettings(context, itemIndex);
  const model = (await context.getInputConnectionData(
    NodeConnectionTypes.AiLanguageModel,
    itemIndex,
  )) as ChatModel;
  // A chain or a parser makes one call and no turn. An agent says itself what it lacks in a model.
  if (!agent || !model.bindTools) return { response: model };
  keepItemsApart(context, agent);
  shareExecution(context);
  countUnguardedModels(context);
  timeEachItem(context);

  // A copy that only overrides `bindTools`, since an agent checks the class of its model.
  const guarded = Object.create(model) as ChatModel;
  const bindTools = (tools: Tool[], options?: object) => {
    // A Model Selector adds its log to the model that it is handed.
    model.callbacks = guarded.callbacks;
    const binding = {
      agent,
      model,
      bound: model.bindTools?.(tools, options) ?? model,
      tools,
      countedItem: nextItem(context, agent),
    };
    return (prompt: Prompt, config: Config) =>
      answer(context, binding, prompt.toChatMessages(), config);
  };
  const closeFunction = agent.type === AGENT ? () => endWork(context) : undefined;
  return { response: Object.assign(guarded, { bindTools }), closeFunction };
}
