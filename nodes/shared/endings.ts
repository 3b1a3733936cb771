/** Reads how a provider says that its model stopped. */

import { ending_keys } from '../../schemas/tables/envelopes.json';
import { token_limit_endings } from '../../schemas/tables/guard.json';
import { isObject } from './values';

/** The provider's own word, such as "stop" or "MAX_TOKENS", or null if it gave none. */
export function finishReasonIn(metadata: unknown): string | null {
  if (!isObject(metadata)) return null;
  // The Responses API has a status, and gives a reason only when that is "incomplete".
  const { incomplete_details: details, status } = metadata;
  const said = [
    isObject(details) && details.reason,
    ...ending_keys.value.map((key) => metadata[key]),
    status,
  ];
  return (
    said.find((reason): reason is string => typeof reason === 'string' && reason !== '') ?? null
  );
}

export function isTokenLimit(finishReason: string | null): boolean {
  // LangChain joins the reasons of a stream's chunks into one text.
  return token_limit_endings.value.some((ending) => finishReason?.toLowerCase().startsWith(ending));
}
