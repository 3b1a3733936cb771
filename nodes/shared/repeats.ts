/** `ending` is null while the call runs. `digest` is equal for equal results. */
type Made = { id: string; ending: { failed: boolean; digest: string } | null };

/** How often a call has given one result since any other call last brought something new. */
export function sameResults(calls: Made[], id: string): number {
  const seen = new Set<string>();
  const times = new Map<string, number>();
  for (const call of calls) {
    if (call.ending?.failed) continue;
    const outcome = `${call.id} ${call.ending?.digest}`;
    if (call.id === id) times.set(outcome, (times.get(outcome) ?? 0) + 1);
    else if (!seen.has(outcome)) times.clear();
    seen.add(outcome);
  }
  return Math.max(0, ...times.values());
}
