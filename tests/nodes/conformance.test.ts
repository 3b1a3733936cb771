import { describe, expect, it } from 'vitest';

import { extractor } from '../../nodes/shared/extractor';
import { normalizer } from '../../nodes/shared/normalizer';
import { checkAttempt } from '../../nodes/shared/wall';
import { readFileSync } from 'node:fs';

type Case = Record<string, never> & { name: string };

// An imported JSON module would turn the key `__proto__` into a prototype.
function cases(name: string): Case[] {
  return JSON.parse(readFileSync(`tests/conformance/${name}.json`, 'utf8')) as Case[];
}

describe('a reply with one reading is recovered', () => {
  it.each(cases('recovered'))('$name', ({ reply, data_schema, contract, repairs }) => {
    const { hardwall, ...fields } = normalizer({ dataSchema: data_schema })(reply);
    expect({ ...hardwall, text: undefined }).toEqual({ ok: true, repairs });
    expect(fields).toEqual(contract);
  });
});

describe('any other reply is refused', () => {
  it.each(cases('refused'))('$name', ({ reply, data_schema, reason }) => {
    expect(normalizer({ dataSchema: data_schema })(reply)).toMatchObject({
      status: 'needs_human',
      missing: [],
      hardwall: { ok: false, reason },
    });
  });
});

describe('extract', () => {
  it.each(cases('extract'))('$name', ({ reply, schema, output, repairs, reason }) => {
    const result = extractor(schema)(reply);
    expect(result.hardwall).toMatchObject(reason ? { ok: false, reason } : { ok: true, repairs });
    expect(result.output).toEqual(output ?? null);
  });
});

describe('only a value that stands as the answer is taken', () => {
  it.each([...cases('standing'), ...cases('wordings')])(
    '$name',
    ({ reply, schema, value, reason, text }) => {
      const { hardwall, ...fields } = (schema ? extractor(schema) : normalizer())(reply);
      expect(hardwall).toMatchObject(reason ? { ok: false, reason } : { ok: true });
      if (value) expect('output' in fields ? fields.output : fields).toEqual(value);
      if (text) expect(hardwall.text).toBe(text);
    },
  );
});

describe('the wall', () => {
  it.each(cases('wall'))('$name', ({ item, max_attempts, required, attempt, reason, missing }) => {
    const result = checkAttempt(item, { maxAttempts: max_attempts, required });
    if (reason) expect(result).toMatchObject({ missing, hardwall: { ok: false, reason } });
    else
      expect(result).toEqual({ ...(item as object), hardwall: { ok: true, repairs: [], attempt } });
  });
});

describe('what only JavaScript can hold', () => {
  const done = { status: 'resolved', summary: 'Sent.', missing: [] };

  it('reads dates and undefined as a Code node would receive them', () => {
    const data = { at: new Date(0), none: undefined, list: [undefined] };
    expect(normalizer()({ ...done, data }).data).toEqual({
      at: '1970-01-01T00:00:00.000Z',
      list: [null],
    });
  });

  it('refuses what is past a limit', () => {
    const loop: unknown[] = [];
    loop.push(loop);
    expect(normalizer()(loop).hardwall).toMatchObject({ reason: 'too_deep' });
    expect(normalizer()({ output: 'é'.repeat(2_700_000) }).hardwall).toMatchObject({
      reason: 'too_large',
    });
  });
});
