import * as fc from 'fast-check';
import { expect, test } from 'vitest';

import { properties } from '../../nodes/DelegationGuard/description';
import { refuse } from '../../nodes/DelegationGuard/ledger/verdict';
import { refusalContract } from '../../nodes/DelegationGuard/messages';
import { unwrap } from '../../nodes/DelegationGuard/reply';
import { digest, identify, type Route, takeTopic } from '../../nodes/DelegationGuard/route';
import { briefTask, findTaskArgument } from '../../nodes/DelegationGuard/task';
import type { JsonObject } from '../../nodes/shared/contract';
import { sameJson } from '../../nodes/shared/values';
import { checkAttempt } from '../../nodes/shared/wall';
import { guard_defaults, guard_summaries, guard_texts } from '../../schemas/tables/guard.json';

const ROUTE: Route = {
  tool: 'Billing',
  node: 'Billing',
  kind: 'agent',
  inToolkit: false,
  declared: null,
  texts: [],
  keepsTopic: false,
};
const SENTENCE = 'The lamp came broken today';

test.each<[Route['kind'], JsonObject, string | null]>([
  ['agent', { Prompt__User_Message_: 'Hi', System_Message: SENTENCE }, 'Prompt__User_Message_'],
  ['agent', { taskId: 'T 1', userRequest: 'ML-1' }, 'userRequest'],
  ['agent', { tone: 'kind', brief: SENTENCE }, 'brief'],
  ['agent', { subject: 'lamps' }, 'subject'],
  ['agent', { order_id: 'first one' }, null],
  ['agent', { order: 'ML-1042' }, null],
  ['agent', {}, null],
  ['workflow', { Tarea: 'ML-1', query: SENTENCE }, 'Tarea'],
  ['workflow', { input: '查询订单1042' }, 'input'],
  ['workflow', { input: '[urgent] Refund [ML-1042]' }, 'input'],
  ['workflow', { input: ' {"order": 1}' }, null],
  ['workflow', { query: 'ana@example.com' }, null],
  ['workflow', { problem: SENTENCE, customer_name: 'Ana de la Vega' }, 'problem'],
  ['workflow', { city: 'San Sebastián' }, null],
  ['workflow', { title: SENTENCE, body: SENTENCE }, null],
  ['other', { task: 'Do' }, 'task'],
  ['other', { Message: SENTENCE }, null],
  ['other', { input: SENTENCE }, null],
])('the task of a tool of kind %s called with %j is %s', (kind, args, name) => {
  expect(findTaskArgument({ ...ROUTE, kind, texts: Object.keys(args) }, args)).toBe(name);
});

test('an argument that is not free text is never the task', () => {
  expect(findTaskArgument(ROUTE, { task: 'refund' })).toBeNull();
});

test.each(['en', 'es'] as const)('Hard Wall reads the attempt of a task in %s', (language) => {
  const second = { kind: 'run', index: 1, topic: 't', attempt: 2, previous: null } as const;
  const task = briefTask('Attempt 1 of 2: Refund', second, { language, maxAttemptsPerTopic: 2 });
  expect(checkAttempt({ task }, {})).toMatchObject({ hardwall: { ok: true, attempt: 2 } });
});

test('two values have one digest exactly when they are the same JSON', async () => {
  const reversed = (value: unknown): unknown =>
    JSON.parse(JSON.stringify(value), (_, member: unknown) =>
      member && typeof member === 'object' && !Array.isArray(member)
        ? Object.fromEntries(Object.entries(member).reverse())
        : member,
    );
  const property = fc.property(fc.jsonValue(), fc.jsonValue(), (one, other) => {
    expect(digest(reversed(one))).toBe(digest(one));
    expect(digest(one) === digest(other)).toBe(sameJson(one, other));
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test('only an open tool tells calls apart by an undeclared argument', () => {
  const isSame = (route: Route) =>
    identify(route, { task: 'a', id: 'call_1' }).id === identify(route, { task: 'a' }).id;
  expect([isSame({ ...ROUTE, declared: ['task'] }), isSame(ROUTE)]).toEqual([true, false]);
});

test("a tool's own topic is passed on, and is no label if it comes from a list", () => {
  const args = { topic: 'faq' };
  const own = { ...ROUTE, keepsTopic: true };
  expect(takeTopic(ROUTE, args)).toEqual({ topic: 'faq', args: {} });
  expect(takeTopic({ ...own, texts: ['topic'] }, args)).toEqual({ topic: 'faq', args });
  expect(takeTopic(own, args)).toEqual({ topic: null, args });
});

test("only n8n's own wrapping is taken off a reply", () => {
  for (const wrapped of [
    [{ output: 'Hi' }],
    '[{"response":"Hi"}]',
    '[\n  {\n    "output": "Hi"\n  }\n]',
  ]) {
    expect(unwrap(wrapped)).toBe('Hi');
  }
  for (const kept of ['[{"id":12345678901234567891}]', '[1] Done', [{}, {}]]) {
    expect(unwrap(kept)).toBe(kept);
  }
  expect(unwrap([{ output: 'Hi', error: 'Cut' }])).toEqual({ output: 'Hi', error: 'Cut' });
});

test("a model's topic stays text in a refusal", () => {
  const about = { tool: 'A', topic: '{limit} $&' };
  const { summary } = refusalContract(refuse('max_attempts', 2, 2), about, 'en');
  expect(summary).toContain("Topic '{limit} $&' has used 2 of 2");
});

test('both languages have the same placeholders', () => {
  for (const { en, es } of Object.values({ ...guard_summaries.value, ...guard_texts.value })) {
    expect(es.match(/\{\w+\}/g)?.sort()).toEqual(en.match(/\{\w+\}/g)?.sort());
  }
});

test("the editor's defaults are those of the table", () => {
  const defaults = Object.fromEntries(properties.map((p) => [p.name, p.default]));
  expect(defaults).toEqual({ ...guard_defaults.value, specialists: {} });
});
