/** Gathers what can be known of a specialist's own run, where n8n only gives its reply. */

import { NodeConnectionTypes } from 'n8n-workflow';

import { finishReasonIn, isTokenLimit } from '../../shared/endings';
import { evidenceSince, type Marks, modelRunsSince } from '../../shared/n8n/evidence';
import { type Context, executionOf, runsOf } from '../../shared/n8n/internals';
import { type Report, reportsFor } from '../../shared/n8n/reports';
import type { Evidence } from '../../shared/proof';
import { answerIn, type Observed } from '../reply';
import type { Route } from '../route';

type Generation = { text: string; generationInfo?: unknown };

/** Calls to one model may overlap, so only its text can tell which reply the token limit cut. */
function wasCut(context: Context, agent: string, marks: Marks, answer: unknown): boolean {
  return modelRunsSince(context, agent, marks).some(({ data }) => {
    const response = data?.[NodeConnectionTypes.AiLanguageModel]?.[0]?.[0]?.json.response;
    const generations = (response as { generations?: Generation[][] } | undefined)?.generations;
    return generations
      ?.flat()
      .some(
        ({ text, generationInfo }) =>
          text === answer && isTokenLimit(finishReasonIn(generationInfo)),
      );
  });
}

/** The Model Guards' reports on this run of a specialist. A sub-workflow may have several agents. */
function takeReports(
  context: Context,
  { isOnCanvas, node }: Route,
  toolRun: number,
  answer: unknown,
): Report[] {
  const waiting = reportsFor(executionOf(context));
  const subExecution = runsOf(context, node).at(toolRun)?.metadata?.subExecution?.executionId;
  const ranIn = isOnCanvas ? context.getExecutionId() : subExecution;
  let found = [...waiting].filter(({ executionId }) => executionId === ranIn);
  if (isOnCanvas) {
    const own = found.filter(({ agent }) => agent === node);
    found = [own.findLast(({ text }) => text === answer) ?? own.at(-1) ?? []].flat();
  }
  for (const report of found) waiting.delete(report);
  return found;
}

/** All that the agents of a sub-workflow were told and did. One report holds all runs of its agent. */
function jointEvidence(reports: Report[]): Evidence {
  const parts = [...new Map(reports.map((report) => [report.agent, report])).values()].map(
    ({ evidence }) => evidence(),
  );
  return {
    hasTools: parts.some(({ hasTools }) => hasTools),
    // A later agent's prompt holds an earlier one's words, which prove nothing.
    given: parts[0].given,
    calls: parts.flatMap(({ calls }) => calls),
  };
}

export function observe(
  context: Context,
  route: Route,
  started: { toolRun: number; marks: Marks },
  value: unknown,
): Observed {
  const { toolRun, marks } = started;
  const answer = answerIn(value);
  const reports = takeReports(context, route, toolRun, answer);
  const stopped = reports.flatMap(({ woundDown }) => woundDown ?? []);
  for (const one of stopped) one.reported = true;
  const isAgent = route.isOnCanvas;
  const ofWorkflow = reports.length ? () => jointEvidence(reports) : undefined;
  return {
    words: reports.at(-1)?.text,
    isCut: reports.at(-1)?.isCut ?? (isAgent && wasCut(context, route.node, marks, answer)),
    woundDown: stopped.at(0)?.reason ?? null,
    evidence: isAgent ? () => evidenceSince(context, route.node, marks) : ofWorkflow,
  };
}
