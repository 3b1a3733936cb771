/** Finds the customer message that a call serves, across agents and sub-workflows, for Run Once. */

import type { IRunData } from 'n8n-workflow';

import { setupError } from '../../shared/n8n/errors';
import { type Context, storeOf } from '../../shared/n8n/internals';
import { outputAt, type Place, placesBefore, runAt } from '../../shared/n8n/lineage';
import { outermost, workOf } from '../../shared/n8n/work';
import type { RunsOnce } from '../referees/referee';

/**
 * Follows an item back through the steps that turn each item into one item, so that two agents in
 * a row share a message. A step that splits, merges, drops or loops makes messages of its own.
 */
function originOf(runData: IRunData, place: Place): Place {
  const [before, ...others] = placesBefore(runData, place);
  if (!before || others.length) return place;
  const made = runAt(runData, place.source)?.data?.main.reduce(
    (total, items) => total + (items?.length ?? 0),
    0,
  );
  const isSamePass = (before.source.previousNodeRun ?? 0) === (place.source.previousNodeRun ?? 0);
  return isSamePass && made === outputAt(runData, before.source).length
    ? originOf(runData, before)
    : place;
}

export function runsOnceOf(context: Context): RunsOnce {
  const { execution, step, itemIndex } = outermost(workOf(context));
  if (itemIndex === null) {
    throw setupError(
      context,
      `Run Once cannot tell which item "${step.node.name}" is on. Put Loop Over Items before that agent`,
    );
  }
  const start = { source: step.source?.main[0] ?? { previousNode: '' }, index: itemIndex };
  const { source, index } = originOf(execution.resultData.runData, start);
  const { previousNode, previousNodeRun = 0, previousNodeOutput = 0 } = source;
  const message = JSON.stringify([previousNode, previousNodeRun, previousNodeOutput, index]);
  return (storeOf<Record<string, RunsOnce>>(execution, 'runOnce')[message] ??= {});
}
