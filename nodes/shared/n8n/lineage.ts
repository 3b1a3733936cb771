/** Follows an item back through the steps that made it. */

import type { IPairedItemData, IRunData, ISourceData } from 'n8n-workflow';

/** One item of one output of one run. */
export type Place = { source: ISourceData; index: number };

export function runAt(runData: IRunData, { previousNode, previousNodeRun = 0 }: ISourceData) {
  return runData[previousNode]?.at(previousNodeRun);
}

export function outputAt(runData: IRunData, source: ISourceData) {
  return runAt(runData, source)?.data?.main?.[source.previousNodeOutput ?? 0] ?? [];
}

/** The items that this one was made from. */
export function placesBefore(runData: IRunData, { source, index }: Place): Place[] {
  const links = [outputAt(runData, source).at(index)?.pairedItem ?? []].flat();
  return links.flatMap((written) => {
    const link: IPairedItemData = typeof written === 'number' ? { item: written } : written;
    const before = link.sourceOverwrite ?? runAt(runData, source)?.source[link.input ?? 0];
    return before ? { source: before, index: link.item } : [];
  });
}
