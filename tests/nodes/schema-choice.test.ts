import * as fc from 'fast-check';
import { expect, test } from 'vitest';

import { schemaFromExample } from '../../nodes/shared/schema/examples';
import { chosenSchema, optionalSchema } from '../../nodes/shared/settings';
import { compileSchema } from '../../nodes/shared/validator';

test('each field of an example is required and typed', () => {
  const example = { id: 'A', paid: true, note: null, lines: [{ n: 1, gift: true }, { n: null }] };
  expect(schemaFromExample(example)).toEqual({
    type: 'object',
    properties: {
      id: { type: 'string' },
      paid: { type: 'boolean' },
      note: {},
      lines: {
        type: 'array',
        items: {
          type: 'object',
          properties: { n: { type: ['number', 'null'] }, gift: { type: 'boolean' } },
          required: ['n'],
        },
      },
    },
    required: ['id', 'paid', 'note', 'lines'],
  });
});

test('an example fits its own schema', async () => {
  const keys = fc.constantFrom('type', '__proto__', 'items', 'a');
  const examples = fc.oneof(fc.dictionary(keys, fc.jsonValue()), fc.array(fc.jsonValue()));
  const property = fc.property(examples, (example) => {
    expect(compileSchema(schemaFromExample(example))(example)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('the choice decides, never the content', () => {
  const boxes = { schema: '{"type": "string"}', example: '{"type": "string"}' };
  expect(chosenSchema(boxes)).toEqual({ type: 'string' });
  expect(chosenSchema({ ...boxes, schemaType: 'example' })).toMatchObject({ required: ['type'] });
  expect(() => chosenSchema({ schemaType: 'example', example: '3' })).toThrow('object or a list');
  expect(() => chosenSchema({ schemaType: 'guess' })).toThrow('Schema Type must be');
});

test.each([{}, { schema: ' ' }, { schema: '{ }' }, { schemaType: 'example', schema: '{"a": 1}' }])(
  'an untouched box asks for nothing: %j',
  (choice) => expect(optionalSchema(choice)).toBeUndefined(),
);

test.each([
  [{ city: 'Lima' }],
  [[{ city: 'Lima' }]],
  [{ type: 'refund', amount: 3 }],
  [{ id: 7, name: 'Ana' }],
  [{ name: 'report', format: 'pdf' }],
  [{ total: 3, items: [{ sku: 'A' }] }],
  [{ items: [{ sku: 'A' }] }],
])('an example given as a schema is refused with advice: %j', (schema) => {
  expect(() => compileSchema(schema)).toThrow('set Schema Type to Example');
});

test.each([{}, { format: 'date' }, { items: [{ type: 'string' }] }, { type: 'object', name: 'a' }])(
  'a schema is not taken for an example: %j',
  (schema) => expect(() => compileSchema(schema)).not.toThrow(),
);

test('a misspelt keyword is listed with its place', () => {
  const schema = { requried: ['a'], properties: { a: { type: 'array', item: {}, maxItem: 1 } } };
  expect(misspeltKeywords(schema)).toEqual([
    'In the schema, requried is not a keyword, so it checks nothing. Did you mean "required"?',
    expect.stringMatching(/properties\.a\.item .*"items"/),
    expect.stringMatching(/properties\.a\.maxItem .*"maxItems"/),
  ]);
});

test('extensions, annotations and field names are no mistake', () => {
  const notes = { 'x-type': 1, title: 'A', example: 1, nullable: true, note: 'a', $comment: 'b' };
  const fields = { properties: { requried: { const: { typ: 1 } } }, default: { item: 1 } };
  expect(misspeltKeywords({ type: 'object', ...notes, ...fields })).toEqual([]);
});

function misspeltKeywords(schema: unknown): string[] {
  const warnings: string[] = [];
  compileSchema(schema, { warn: (warning) => warnings.push(warning) });
  return warnings;
}
