/** The guard's parameters, once they have been read and checked. */

import type { Contract, Language } from '../shared/contract';
import type { Demands } from '../shared/proof';
import type * as calls from './ledger/calls';
import type * as delegations from './ledger/delegations';
import type { Route } from './route';

export type Specialist = Demands & {
  /** Whether a reply must be the contract. */
  required: boolean;
  taskArgument?: string;
  /** If false, nothing is added to its task unless the contract is required. */
  note?: boolean;
  /** The arguments without which it does not run. */
  requiredFields?: string[];
  /** The reply as a contract, or null for an answer of its own that may go on as it is. */
  read: (reply: unknown) => Contract | null;
  /** What looks wrong in its settings, but does not stop a run. */
  warnings: string[];
};

export type SpecialistsSettings = {
  mode: 'specialists';
  language: Language;
  limits: delegations.Limits;
  specialist: (route: Route) => Specialist;
};

export type PlainSettings = {
  mode: 'plainTools';
  language: Language;
  limits: calls.Limits;
  runsOnce: (route: Route) => boolean;
};

export type Settings = SpecialistsSettings | PlainSettings;
