/** How a Model Guard tells the Delegation Guard above it how a specialist's run ended. */

import type { IRunExecutionData } from 'n8n-workflow';

import type { Evidence } from '../proof';
import type { WoundDown } from '../winding';

export type Report = {
  agent: string;
  /** The execution that the agent ran in. */
  executionId: string;
  /** Its last words, or the arguments that it gave its output parser. */
  text: string;
  isCut: boolean;
  /** The turn's own record, for the reader to mark. */
  woundDown: WoundDown | null;
  evidence: () => Evidence;
};

const reports = new WeakMap<IRunExecutionData, Set<Report>>();

/** The reports that wait for the guards of an execution. Whoever reads one deletes it. */
export function reportsFor(execution: IRunExecutionData): Set<Report> {
  const waiting = reports.get(execution) ?? new Set();
  reports.set(execution, waiting);
  return waiting;
}
