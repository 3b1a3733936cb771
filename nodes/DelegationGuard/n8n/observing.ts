/** Gathers what can be known of a specialist's own run, where n8n only gives its reply. */

import { NodeConnectionTypes } from 'n8n-workflow';

import { finishReasonIn, isTokenLimit } from '../../shared/endings';
import { evidenceSince, type Marks, modelRunsSince } from '../../shared/n8n/evidence';
import { type Context, executionOf, runsOf } from '../../shared/n8n/internals';
import { type Report, reportsFor } from '../../shared/n8n/reports';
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

/** The report of the Model Guard on this run of a specialist, if it has one. */
function takeReport(
  context: Context,
  { kind, node }: Route,
  toolRun: number,
  answer: unknown,
): Report | undefined {
  const waiting = reportsFor(executionOf(context));
  const ownId = context.getExecutionId();
  const subExecution = runsOf(context, node).at(toolRun)?.metadata?.subExecution?.executionId;
  const found = [...waiting].filter(({ agent, executionId }) =>
    kind === 'agent' ? agent === node && executionId === ownId : executionId === subExecution,
  );
  const report = found.findLast(({ text }) => text === answer) ?? found.at(-1);
  for (const read of kind === 'agent' ? [report] : found) waiting.delete(read as Report);
  return report;
}

export function observe(
  context: Context,
  route: Route,
  started: { toolRun: number; marks: Marks },
  value: unknown,
): Observed {
  const { toolRun, marks } = started;
  const answer = answerIn(value);
  const report = takeReport(context, route, toolRun, answer);
  if (report?.woundDown) report.woundDown.reported = true;
  const isAgent = route.kind === 'agent';
  return {
    words: report?.text,
    isCut: report?.isCut ?? (isAgent && wasCut(context, route.node, marks, answer)),
    woundDown: report?.woundDown?.reason ?? null,
    evidence: isAgent ? () => evidenceSince(context, route.node, marks) : report?.evidence,
  };
}
