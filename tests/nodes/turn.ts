/** Plays the calls and replies of one turn to the guard's referee, as Python's tests do to theirs. */

import { guard_defaults } from '../../schemas/tables/guard.json';
import type { Ticket } from '../../nodes/DelegationGuard/referees/referee';
import { specialistReferee } from '../../nodes/DelegationGuard/referees/specialists';
import type { Route } from '../../nodes/DelegationGuard/route';
import type { Language } from '../../nodes/shared/contract';
import { normalizer } from '../../nodes/shared/normalizer';
import { optionalNormalizer } from '../../nodes/shared/optional';

type Call = { tool: string; task: string; topic?: string; message: number; otherCalls?: number };
export type Script = {
  settings?: Partial<typeof guard_defaults.value> & { dataSchema?: unknown; mustCall?: string[] };
  events: (Call | { reply: unknown })[];
};

const ROUTE: Omit<Route, 'tool' | 'node'> = {
  kind: 'agent',
  inToolkit: false,
  declared: ['task'],
  texts: ['task'],
  keepsTopic: false,
  hasParser: false,
  hasBarePrompt: true,
  isOnCanvas: true,
};

export function playTurn({ settings, events }: Script) {
  const { dataSchema, mustCall = [], ...limits } = { ...guard_defaults.value, ...settings };
  const language = limits.language as Language;
  const required = limits.contract === 'required' || dataSchema !== undefined;
  const read = required ? normalizer({ dataSchema, language }) : optionalNormalizer({ language });
  const specialist = () => ({ required, dataSchema, mustCall, exempt: [], read, warnings: [] });
  const guard = { mode: 'specialists', language, limits, specialist } as const;
  const turn = { first: 0 };
  const refereeOf = (tool: string) =>
    specialistReferee(guard, turn, { ...ROUTE, tool, node: tool });
  const running: [string, Ticket][] = [];
  const observe = () => ({ isCut: false, woundDown: null });

  return events.flatMap((event): { decision: string; rule?: unknown; task?: unknown }[] => {
    if ('reply' in event) {
      const [tool, ticket] = running.shift() ?? [];
      if (!tool || !ticket) return [];
      return [refereeOf(tool).finish(ticket, { value: event.reply, failed: false, observe })];
    }
    const { tool, task, topic = '', message, otherCalls = 0 } = event;
    const arrival = { args: { task, topic }, round: String(message), otherCalls };
    const step = refereeOf(tool).begin(arrival);
    if (step.kind === 'wait') return [{ decision: 'wait' }];
    if (step.kind === 'answer') return [step.ruling];
    running.push([tool, step.ticket]);
    return [{ decision: 'run', task: step.args.task }];
  });
}
