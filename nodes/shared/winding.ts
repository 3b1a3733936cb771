/** Says why a Model Guard wound an agent down. */

import { wind_down_reasons } from '../../schemas/tables/model_guard.json';
import type { Language } from './contract';

export type WindDownReason = keyof typeof wind_down_reasons.value;

export function whyWoundDown(reason: WindDownReason, language: Language): string {
  return wind_down_reasons.value[reason][language];
}

/** A specialist that was wound down. `reported` says that a Delegation Guard has told its caller. */
export type WoundDown = { agent: string; reason: WindDownReason; reported: boolean };
