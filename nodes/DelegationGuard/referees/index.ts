/** Picks the referee of a guard's mode. */

import { guard_rules } from '../../../schemas/tables/guard.json';
import * as calls from '../ledger/calls';
import * as delegations from '../ledger/delegations';
import type { Route } from '../route';
import type { Settings } from '../settings';
import { plainReferee } from './plain';
import type { Arrival, Ruling, Referee, RunsOnce, Turn } from './referee';
import { specialistReferee } from './specialists';

/** The rules that tell the agent to stop asking, as opposed to those that judge one reply. */
function isFinal({ rule }: Ruling): boolean {
  return rule !== null && guard_rules.value[rule].final;
}

export function referee(
  settings: Settings,
  turn: Turn,
  route: Route,
  runsOnce: () => RunsOnce,
): Referee {
  const judge =
    settings.mode === 'specialists'
      ? specialistReferee(settings, turn, route)
      : plainReferee(settings, turn, route, runsOnce);
  const note = (ruling: Ruling) => {
    if (turn.latest && isFinal(ruling)) turn.latest.wasRefused = true;
    return ruling;
  };
  return {
    begin(arrival) {
      if (turn.latest?.round !== arrival.round)
        turn.latest = {
          round: arrival.round,
          number: (turn.latest?.number ?? 0) + 1,
          wasRefused: false,
        };
      const step = judge.begin(arrival);
      if (step.kind === 'answer') note(step.ruling);
      return step;
    },
    finish: (ticket, result) => note(judge.finish(ticket, result)),
  };
}

/** Whether the agent has just had a final refusal, and this call would get one too. */
export function isFutile(
  settings: Settings,
  turn: Turn | undefined,
  route: Route,
  call: Omit<Arrival, 'round'>,
): boolean {
  if (!turn?.latest?.wasRefused) return false;
  const step = referee(settings, structuredClone(turn), route, () => ({})).begin({
    ...call,
    round: 'next',
  });
  return step.kind === 'answer' && isFinal(step.ruling);
}

/** The agent begins the turn again, and has forgotten every result. The counts stand. */
export function startOver(turn: Turn): void {
  if (turn.delegations) delegations.startOver(turn.delegations);
  if (turn.calls) calls.startOver(turn.calls);
}
