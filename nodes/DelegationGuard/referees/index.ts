/** Picks the referee of a guard's mode. */

import * as calls from '../ledger/calls';
import * as delegations from '../ledger/delegations';
import type { Route } from '../route';
import type { Settings } from '../settings';
import { plainReferee } from './plain';
import type { Referee, RunsOnce, Turn } from './referee';
import { specialistReferee } from './specialists';

export function referee(
  settings: Settings,
  turn: Turn,
  route: Route,
  runsOnce: () => RunsOnce,
): Referee {
  return settings.mode === 'specialists'
    ? specialistReferee(settings, turn, route)
    : plainReferee(settings, turn, route, runsOnce);
}

/** The agent begins the turn again, and has forgotten every result. The counts stand. */
export function startOver(turn: Turn): void {
  if (turn.delegations) delegations.startOver(turn.delegations);
  if (turn.calls) calls.startOver(turn.calls);
}
