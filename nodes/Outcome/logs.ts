/** Finds the turn that made an item, and what the guards logged in it. */

import { type IExecuteFunctions, type ITaskData, NodeConnectionTypes } from 'n8n-workflow';

import { executionOf, nodeNamed } from '../shared/n8n/internals';
import { AGENT, ownType } from '../shared/n8n/kinds';
import { outputAt, type Place, placesBefore } from '../shared/n8n/lineage';
import type { Top } from '../shared/n8n/work';
import { textFault } from '../shared/optional';
import { show } from '../shared/values';
import type { LoggedTurn } from './judging';

const { AiLanguageModel, AiTool } = NodeConnectionTypes;

type Logged = { top: Top; guard: string; order: number };

function entriesOf(
  context: IExecuteFunctions,
  kind: string,
  entryIn: (run: ITaskData) => unknown,
): Map<string, Logged[]> {
  const { runData } = executionOf(context).resultData;
  const entries = Object.keys(runData)
    .filter((guard) => nodeNamed(context, guard)?.type === ownType(context, kind))
    .flatMap((guard) =>
      runData[guard].flatMap((run) => {
        const entry = entryIn(run) as { top?: Top } | undefined;
        return entry?.top ? { ...entry, top: entry.top, guard, order: run.executionIndex } : [];
      }),
    )
    .sort((a, b) => a.order - b.order);
  const byTurn = new Map<string, Logged[]>();
  for (const entry of entries) {
    const key = keyOf(entry.top);
    if (!byTurn.get(key)?.push(entry)) byTurn.set(key, [entry]);
  }
  return byTurn;
}

function keyOf({ agent, run, item }: Top): string {
  return JSON.stringify([agent, run, item]);
}

/** An agent that continues on error leaves `error`, and AI Agent 2 leaves n8n's words as its answer. */
function failureIn({ output, error }: Record<string, unknown>): LoggedTurn['failure'] {
  if (error)
    return { reason: 'agent_error', summary: typeof error === 'string' ? error : show(error, 500) };
  const reason = typeof output === 'string' ? textFault(output) : '';
  return reason ? { reason, summary: show(output, 500) } : null;
}

/** Returns what gives the turns behind an input item: one for each agent that it came through. */
export function turnReader(context: IExecuteFunctions): (itemIndex: number) => LoggedTurn[] {
  const { runData } = executionOf(context).resultData;
  const delegations = entriesOf(
    context,
    'delegationGuard',
    ({ data }) => data?.[AiTool]?.[1]?.[0]?.json,
  );
  const modelCalls = entriesOf(
    context,
    'modelGuard',
    ({ data }) => data?.[AiLanguageModel]?.[0]?.[0]?.json,
  );

  function turnAt(place: Place): LoggedTurn {
    const { previousNode: agent, previousNodeRun: run = 0 } = place.source;
    const item = placesBefore(runData, place).at(0)?.index ?? place.index;
    // Where a guard could not tell the items apart, what it logged counts for each.
    const keys = [item, null].map((index) => keyOf({ agent, run, item: index }));
    const logged = (entries: Map<string, Logged[]>): unknown =>
      keys.flatMap((key) => entries.get(key) ?? []);
    return {
      agent,
      failure: failureIn(outputAt(runData, place.source).at(place.index)?.json ?? {}),
      delegations: logged(delegations) as LoggedTurn['delegations'],
      modelCalls: logged(modelCalls) as LoggedTurn['modelCalls'],
    };
  }

  return (itemIndex) => {
    const found: Place[] = [];
    const seen = new Set<string>();
    // `after` has the agents between a place and this node. A loop may have run one before, too.
    const ways = [
      { place: { source: context.getInputSourceData(), index: itemIndex }, after: [] as string[] },
    ];
    for (const { place, after } of ways) {
      const key = JSON.stringify(place);
      const name = place.source.previousNode;
      const type = nodeNamed(context, name)?.type;
      // An earlier Outcome has reported on all that lies before it.
      if (
        seen.has(key) ||
        after.includes(name) ||
        (after.length && type === context.getNode().type)
      )
        continue;
      seen.add(key);
      if (type === AGENT) found.push(place);
      const passed = type === AGENT ? [...after, name] : after;
      ways.push(
        ...placesBefore(runData, place).map((before) => ({ place: before, after: passed })),
      );
    }
    return found.map(turnAt);
  };
}
