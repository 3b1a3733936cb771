import * as fc from 'fast-check';
import { expect, test } from 'vitest';

import { compileGate, type GateSettings } from '../../nodes/ContractGate/gate';
import type { JsonObject } from '../../nodes/shared/contract';
import { isOn } from '../../nodes/shared/settings';

const REPLY = '{"status": "resolved", "summary": "Done."}';

function gate(settings: Partial<GateSettings>, warnings: string[] = []) {
  const defaults = { operation: 'normalize', field: '', schema: '', language: 'en' };
  const all = { ...defaults, includeOtherFields: false, formats: false, ...settings };
  return compileGate(all, (warning) => warnings.push(warning));
}

test.each([
  ['a.b', { 'a.b': REPLY, a: { b: 'no' } }],
  ['choices[0].message', { choices: [{ message: REPLY }] }],
  ["a['odd.key']", { a: { 'odd.key': REPLY } }],
])('the field %s is found', (field, fields) => {
  expect(gate({ field })(fields).status).toBe('resolved');
});

test.each(['constructor', '__proto__', 'a.length', '.'])('an item has no field %s', (field) => {
  const { hardwall } = gate({ operation: 'validate', schema: '{}', field })({ a: 'text' });
  expect(hardwall).toMatchObject({ ok: false, violations: [{ path: field, keyword: 'required' }] });
});

test('a kept field never overrides the result', () => {
  const fields = { reply: 'Hm.', status: 'resolved', hardwall: { ok: true }, ticket: 4 };
  const result = gate({ field: 'reply', includeOtherFields: true })(fields);
  expect(result).toMatchObject({ status: 'needs_human', hardwall: { ok: false }, ticket: 4 });
  expect(result).not.toHaveProperty('reply');
});

test('dates and undefined are judged as n8n sends them', () => {
  const schema = { properties: { at: { format: 'date-time', type: 'string' } }, maxProperties: 1 };
  const fields = { at: new Date(0), absent: undefined } as unknown as JsonObject;
  expect(gate({ operation: 'validate', schema, formats: true })(fields).hardwall.ok).toBe(true);
});

test.each([
  [{ schema: '{"type": 1}' }, '"Data Schema" cannot be used. In the schema, type must be'],
  [{ operation: 'extract', schema: ' ' }, '"Schema" cannot be used. The schema must be an object'],
  [{ operation: 'validate', schema: '{,}' }, '"Schema" cannot be used. It is not valid JSON'],
  [{ schemaType: 'example', example: '{' }, '"Data Example" cannot be used. It is not valid JSON'],
  [{ operation: 'extract', schema: '{"city": "Lima"}' }, 'set Schema Type to Example'],
  [{ field: { output: 1 } }, '"Input Field" cannot be used'],
  [{ language: 'fr' }, '"Language" cannot be used'],
  [{ operation: 'guess' }, '"Operation" cannot be used'],
])('a bad setting is named: %j', (settings, words) => {
  expect(() => gate(settings)).toThrow(words);
});

test.each([
  [{ output: REPLY }, 1],
  [{ output: { id: 1 }, intermediateSteps: [] }, 1],
  [{ output: REPLY, ticket: 1 }, 0],
  [{ note: REPLY }, 0],
  [{}, 0],
])('Validate points to the other operations only for a bare reply: %j', (fields, count) => {
  const warnings: string[] = [];
  gate({ operation: 'validate', schema: { required: ['id'] } }, warnings)(fields);
  expect(warnings).toHaveLength(count);
});

test('a schema that describes the output gets no such pointer', () => {
  const schema = { properties: { output: { required: ['id'] } } };
  const { hardwall } = gate({ operation: 'validate', schema })({ output: {} });
  expect(hardwall).toMatchObject({ violations: [{ path: 'output.id' }] });
});

test('a switch takes true and false, also as text, and nothing else', () => {
  expect([true, 'true', false, 'false'].map((on) => isOn('A', on))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(() => isOn('Check Formats', 'no')).toThrow('"Check Formats" cannot be used');
});

test.each(['normalize', 'extract', 'validate'])(
  '%s reports on any item and leaves it be',
  async (operation) => {
    const items = fc.dictionary(
      fc.constantFrom('output', 'error', 'hardwall', 'a'),
      fc.jsonValue(),
    );
    const property = fc.property(items, fc.constantFrom('', 'output'), (fields, field) => {
      const before = JSON.stringify(fields);
      const settings = { operation, field, schema: { required: ['a'] }, includeOtherFields: true };
      expect(gate(settings)(fields as JsonObject).hardwall.ok).toBeTypeOf('boolean');
      expect(JSON.stringify(fields)).toBe(before);
    });
    await fc.assert(property, { seed: 1 });
  },
);
