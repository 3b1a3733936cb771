/** Works out which case a delegation belongs to. */

import { firstCharacters } from '../../shared/text';
import type { Delegation, Ledger, Request } from './delegations';
import { differ } from './identifiers';

const MAX_TOPIC_CHARACTERS = 200;

/** The topic as the model spelled it, or nothing. */
export function topicOf({ topic }: Request): string {
  return firstCharacters(topic?.trim() ?? '', MAX_TOPIC_CHARACTERS);
}

function spelling(topic: string): string {
  return topic
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
    .trim();
}

export function historyOf({ delegations }: Ledger, index: number): Delegation[] {
  return delegations.filter((delegation) => delegation.case === index);
}

/** The case's `out_of_scope` results since a specialist last took it, one for each specialist. */
export function rejectionsOf(ledger: Ledger, index: number): Delegation[] {
  const rejections = new Map<string, Delegation>();
  for (const delegation of historyOf(ledger, index)) {
    const { tool, ending } = delegation;
    if (ending?.status === 'out_of_scope') rejections.set(tool, delegation);
    else if (ending && !ending.failure) rejections.clear();
  }
  return [...rejections.values()];
}

/**
 * A case that the model has just seen rejected: best the one rejected in these very words, even
 * on its last attempt, and else one that this specialist may still take.
 */
function justRejected(ledger: Ledger, request: Request, maxAttempts: number): number[] {
  const { tool, wording, round } = request;
  const lastSeen = ledger.delegations.findLast((sent) => sent.round !== round)?.round;
  const rejected = ledger.delegations
    .filter((sent) => sent.round === lastSeen && sent.ending?.status === 'out_of_scope')
    .map((sent) => ({ sent, rejections: rejectionsOf(ledger, sent.case) }))
    .filter(({ rejections }) => rejections.length);
  const open = rejected.filter(
    ({ sent, rejections }) =>
      rejections.length < maxAttempts && historyOf(ledger, sent.case).at(-1) === sent,
  );
  return [
    ...rejected.filter(({ sent }) => sent.wording === wording),
    ...open.filter(({ rejections }) => rejections.every((sent) => sent.tool !== tool)),
    ...open,
  ].map(({ sent }) => sent.case);
}

/** The index of the case that a call continues, or undefined if it opens one. */
export function findCase(ledger: Ledger, request: Request, maxAttempts: number) {
  const twin = ledger.delegations.findLast(({ id }) => id === request.id);
  if (twin) return twin.case;
  const topic = spelling(topicOf(request));
  const candidates = topic
    ? ledger.topics.flatMap((known, index) => (spelling(known) === topic ? index : [])).reverse()
    : justRejected(ledger, request, maxAttempts);
  return candidates.find((index) => {
    const known = historyOf(ledger, index).flatMap(({ identifiers }) => identifiers);
    return !differ(known, request.identifiers);
  });
}
