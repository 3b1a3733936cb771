/** What the guard keeps between n8n's calls to it. */

import { type IExecuteFunctions, type ISupplyDataFunctions } from 'n8n-workflow';

import { startOver } from '../referees';
import type { Turn } from '../referees/referee';
import type { Route } from '../route';
import { setupError } from '../../shared/n8n/errors';
import { callerOf, type PendingCall } from '../../shared/n8n/internals';
import { AGENT } from '../../shared/n8n/kinds';

type Context = IExecuteFunctions | ISupplyDataFunctions;
type AgentRun = { name: string; run: number };

/** `tries` has the first round of each time that Retry On Fail began the turn. */
type KeptTurn = Turn & { tries: string[] };
type Memory = {
  routes?: Route[];
  /** Only each agent's latest run, so that a loop leaves no finished turns behind. */
  agents?: (AgentRun & { turns: Record<number, KeptTurn> })[];
};

// A node's context is stored with its execution, so it outlasts a Wait and a change of worker.
export function memoryOf(context: Context): Memory {
  return (context as IExecuteFunctions).getContext('node');
}

function turnsOf(context: Context, { name, run }: AgentRun) {
  const memory = memoryOf(context);
  let agent = memory.agents?.find((known) => known.name === name && known.run === run);
  if (!agent) {
    agent = { name, run, turns: {} };
    memory.agents = [...(memory.agents ?? []).filter((known) => known.name !== name), agent];
  }
  return agent.turns;
}

export function turnOf(
  context: Context,
  {
    agent,
    run: first,
    round,
    opensTry,
  }: Pick<PendingCall, 'run' | 'round' | 'opensTry'> & {
    agent: AgentRun & { itemIndex: number };
  },
): Turn {
  const turn = (turnsOf(context, agent)[agent.itemIndex] ??= { first, tries: [] });
  if (opensTry && !turn.tries.includes(round)) {
    turn.tries.push(round);
    startOver(turn);
  }
  return turn;
}

/** The turn in which AI Agent 3 has made calls for an item, if it has made any. */
export function engineTurnOf(context: ISupplyDataFunctions, itemIndex: number): Turn | undefined {
  const run = context.getWorkflowDataProxy(0).$runIndex as number;
  const name = callerOf(context)?.name;
  return memoryOf(context).agents?.find((known) => known.name === name && known.run === run)?.turns[
    itemIndex
  ];
}

/** The asking agent's run, if it is a step of the workflow and has Retry On Fail. */
function retryingAgent(context: ISupplyDataFunctions) {
  const caller = callerOf(context);
  if (!caller?.retryOnFail || caller.type !== AGENT) return undefined;
  const run = context.getWorkflowDataProxy(0).$runIndex as number;
  // The bounds and the default are n8n's.
  return { name: caller.name, run, maxTries: Math.min(5, Math.max(2, caller.maxTries || 3)) };
}

/** The turn of an agent that invokes its tools itself. Only Retry On Fail needs it kept. */
export function inlineTurnOf(context: ISupplyDataFunctions, run: number, itemIndex: number): Turn {
  const agent = retryingAgent(context);
  if (!agent) return { first: run };
  const call = { agent: { ...agent, itemIndex }, run, round: String(run), opensTry: true };
  const turn = turnOf(context, call);
  // A call that the failed try left running could not be waited for.
  return turn.delegations?.delegations.some(({ ending }) => !ending) ? { first: run } : turn;
}

/** n8n forgets an agent's tries at each tool call, so one that continues on error never stops. */
export function checkTries(context: ISupplyDataFunctions): void {
  const agent = retryingAgent(context);
  if (!agent) return;
  const { name, maxTries } = agent;
  if (Object.values(turnsOf(context, agent)).some(({ tries }) => tries.length > maxTries)) {
    throw setupError(
      context,
      `"${name}" has failed ${maxTries} of ${maxTries} tries (Max Tries), so "${context.getNode().name}" stopped it`,
      'Look at its model calls in the log for the cause, such as reaching Max Iterations.',
    );
  }
}
