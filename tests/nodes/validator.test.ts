// Agreement with the pasted Python is tested in tests/core/test_two_validators.py.

import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

import { KEYWORDS } from '../../nodes/shared/schema/keywords';
import { compileSchema } from '../../nodes/shared/validator';

const fits = (schema: unknown, value: unknown) => compileSchema(schema)(value).length === 0;
const parsed = (text: string): unknown => JSON.parse(text);

function nested(levels: number, wrap: (inner: unknown) => unknown, core: unknown = null): unknown {
  return Array.from({ length: levels }).reduce(wrap, core);
}

function frozen<Value>(value: Value): Value {
  if (typeof value === 'object' && value) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

test('a violation gives the path, what was expected and what was found', () => {
  const item = { properties: { 'unit price': { type: 'number' } }, required: ['id'] };
  const check = compileSchema(frozen({ properties: { items: { items: item } } }), { root: 'data' });
  expect(check(frozen({ items: [{ 'unit price': '18.5' }] }))).toEqual([
    {
      path: 'data.items[0].id',
      keyword: 'required',
      message: 'data.items[0].id is required, but it is missing.',
    },
    {
      path: 'data.items[0]["unit price"]',
      keyword: 'type',
      message: 'data.items[0]["unit price"] must be a number, but it is the text "18.5".',
    },
  ]);
});

test('every price is a multiple of 0.01', async () => {
  const check = compileSchema({ multipleOf: 0.01 });
  const property = fc.property(fc.integer(), (cents) => {
    expect(check(cents / 100)).toEqual([]);
    expect(check((10 * cents + 5) / 1000)).toHaveLength(1);
  });
  await fc.assert(property, { seed: 1 });
});

test('formats are off unless asked for', () => {
  expect(compileSchema({ format: 'date' })('soon')).toEqual([]);
  expect(compileSchema({ format: 'date' }, { formats: true })('soon')).toHaveLength(1);
  expect(compileSchema({ format: 'constructor' }, { formats: true })('soon')).toEqual([]);
});

test.each(['__proto__', 'constructor', 'toString', '\\ud800'])('%s is an ordinary key', (key) => {
  const holding = (value: string) => parsed(`{"${key}": ${value}}`);
  expect(fits(parsed(`{"required": ["${key}"]}`), {})).toBe(false);
  expect(fits({ properties: holding('false') }, {})).toBe(true);
  expect(fits({ properties: holding('false') }, holding('1'))).toBe(false);
  expect(fits({ additionalProperties: false }, holding('1'))).toBe(false);
  expect(fits({ unevaluatedProperties: false }, holding('1'))).toBe(false);
  expect(fits({ const: holding('{}') }, { other: {} })).toBe(false);
  expect(fits({ minimum: 0, ...(holding('{"type": "null"}') as object) }, 1)).toBe(true);
  expect(() => compileSchema(parsed(`{"$ref": "#/${key}"}`))).toThrow('points to nothing');
});

test.each([NaN, Infinity, undefined, 1n])('%s has no type', (value) => {
  expect(fits({ type: ['integer', 'number', 'null', 'object'] }, value)).toBe(false);
  expect(fits({ enum: [null] }, value)).toBe(false);
});

describe('a schema that is wrong or cannot be checked is refused', () => {
  test.each([
    ['{"type": "object"}', 'The schema must be an object such as'],
    [{ properties: { id: { type: 'text' } } }, 'properties.id.type must be one of "string"'],
    [{ $defs: { unused: { enum: 'a' } } }, '$defs.unused.enum must be a list'],
    [{ max_length: 3 }, 'max_length must be spelled "maxLength"'],
    [{ id: 'order' }, 'id belongs to an older draft'],
    [{ $schema: 'http://json-schema.org/draft-04/schema#' }, '$schema must be the address'],
    [{ $schema: 'http://json-schema.org/draft-07/schema#', prefixItems: [{}] }, 'not part of'],
    [{ items: { $ref: 'https://example.com/a' } }, 'items.$ref ("https://example.com/a") is out'],
    [{ $ref: '#' }, 'leads back to itself'],
    [{ $defs: { a: { $ref: '#/$defs/b' }, b: { not: { $ref: '#/$defs/a' } } } }, '$defs.a leads'],
    [{ $dynamicRef: '#a' }, '$dynamicRef cannot be checked by this node'],
    [{ patternProperties: { '(a)\\1': {} } }, 'patternProperties["(a)\\\\1"] has a back-reference'],
    [{ pattern: 'a(?=b)' }, 'pattern has a look-ahead'],
    [{ pattern: '^(?=a)b|c' }, 'pattern has a look-ahead'],
    [{ pattern: '(?i)a' }, 'inline flag'],
    [{ pattern: '[[:alpha:]]' }, 'POSIX'],
    [{ pattern: '(a' }, 'JavaScript can read (unterminated group)'],
    [{ pattern: 'a{1,5000}' }, 'Keep counts to 1000'],
    [nested(101, (inner) => ({ not: inner }), {}), 'more than 100 levels'],
    [nested(40, (inner) => ({ allOf: [inner, inner] }), {}), 'more than 50000 parts'],
  ])('case %#', (schema, words) => {
    expect(() => compileSchema(schema)).toThrow(words);
  });

  test.each([...KEYWORDS.keys()].filter((keyword) => keyword !== 'const'))('%s: null', (name) => {
    expect(() => compileSchema({ [name]: null })).toThrow(`In the schema, ${name} `);
  });
});

describe('work that grows too fast would never end here', () => {
  test.each(['^(a+)+$', '(a|aa)*b', '^(?=(a*)*b)', '(?<=a*a*)\\bx'])('pattern %s', (pattern) => {
    const text = `${'a'.repeat(1_000_000)}!`;
    expect(fits({ pattern }, text)).toBe(false);
    expect(fits({ patternProperties: { [pattern]: false } }, { [text]: 1 })).toBe(true);
  });

  test('uniqueItems on a long list', () => {
    const list = Array.from({ length: 300_000 }, (_, id) => ({ id, kind: 'a' }));
    expect(fits({ uniqueItems: true }, list)).toBe(true);
    expect(fits({ uniqueItems: true }, [...list, { kind: 'a', id: 5 }])).toBe(false);
  });

  test('a recursive choice', () => {
    const branch = (kind: string) => ({
      properties: { next: { $ref: '#' }, kind: { const: kind } },
    });
    const schema = { oneOf: [branch('a'), branch('b')], unevaluatedProperties: false };
    const chain = nested(90, (next) => ({ next, kind: 'b' }), { kind: 'a' });
    expect(fits(schema, chain)).toBe(true);
  });

  test('a long list of faults stops at 100', () => {
    expect(compileSchema({ items: { type: 'string' } })(Array(1e6).fill(0))).toHaveLength(100);
  });
});

test('a value too deep for a recursive schema is refused, even under not', () => {
  const check = compileSchema({
    not: { $ref: '#/$defs/a' },
    $defs: { a: { items: { $ref: '#' } } },
  });
  expect(check(nested(50_000, (inner) => [inner]))).toMatchObject([{ keyword: 'depth' }]);
});

test('leading look-aheads mean what they mean in JavaScript', async () => {
  const piece = fc.constantFrom('a', '.*b', '[ab]+$', '(a|b)a', 'a|.b', '\\d', '');
  const look = fc.tuple(fc.constantFrom('=', '!'), piece).map(([sign, of]) => `(?${sign}${of})`);
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '1', '\n'), maxLength: 4 });
  const property = fc.property(fc.array(look, { maxLength: 3 }), piece, text, (looks, rest, of) => {
    const pattern = `^${looks.join('')}(${rest})`;
    expect(fits({ pattern }, of)).toBe(new RegExp(pattern, 'u').test(of));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
