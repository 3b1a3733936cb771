import * as fc from 'fast-check';
import { expect, test } from 'vitest';

import { properties } from '../../nodes/DelegationGuard/description';
import { differ, identifiersIn } from '../../nodes/DelegationGuard/ledger/identifiers';
import { refuse } from '../../nodes/DelegationGuard/ledger/verdict';
import { markReplay, refusalContract } from '../../nodes/DelegationGuard/messages';
import { unwrap } from '../../nodes/DelegationGuard/reply';
import {
  declaredArguments,
  plainArguments,
  type Route,
  takeTopic,
} from '../../nodes/DelegationGuard/route';
import type { Specialist } from '../../nodes/DelegationGuard/settings';
import { argumentToBrief, blankTask, briefTask, findTask } from '../../nodes/DelegationGuard/task';
import type { JsonObject } from '../../nodes/shared/contract';
import { digest } from '../../nodes/shared/digest';
import { sameJson } from '../../nodes/shared/values';
import { checkAttempt } from '../../nodes/shared/wall';
import { guard_defaults, guard_summaries, guard_texts } from '../../schemas/tables/guard.json';
import caseCases from '../conformance/cases.json';
import taskCases from '../conformance/task.json';

const ROUTE: Route = {
  tool: 'Billing',
  node: 'Billing',
  kind: 'agent',
  inToolkit: false,
  declared: null,
  texts: [],
  keepsTopic: false,
  hasParser: false,
  hasBarePrompt: false,
  isOnCanvas: true,
};
const OPTIONAL: Specialist = {
  required: false,
  read: () => null,
  warnings: [],
  mustCall: [],
  exempt: [],
};
const REQUIRED = { ...OPTIONAL, required: true };

type TaskCase = { kind: Route['kind']; arguments: JsonObject; task: string | null; named: boolean };
test.each(taskCases as unknown as TaskCase[])(
  'the task of a tool of kind $kind called with $arguments is $task',
  ({ kind, arguments: args, task, named }) => {
    expect(findTask(kind, args)).toEqual(task ? { name: task, named } : undefined);
  },
);

test.each(caseCases)('whether $first and $second name different things: $differ', (pair) => {
  const [first, second] = [pair.first, pair.second].map(identifiersIn);
  expect([differ(first, second), differ(second, first)]).toEqual([pair.differ, pair.differ]);
});

test('an argument that is not free text is never the task', () => {
  expect(argumentToBrief(ROUTE, REQUIRED, { task: 'refund' })).toBeNull();
});

test.each<[string, Partial<Route>, Partial<Specialist>, string, boolean]>([
  ["an agent's named task", {}, {}, 'question', true],
  ["an agent's longest text", {}, {}, 'article', false],
  ['an agent with an output parser', { hasParser: true }, {}, 'task', false],
  ["a workflow's task", { kind: 'workflow' }, {}, 'task', false],
  ['an argument that the user names', { kind: 'other' }, { taskArgument: 'body' }, 'body', true],
  ['a task whose note is turned off', {}, { note: false, taskArgument: 'task' }, 'task', false],
  ['a task under Required, with the note off', {}, { ...REQUIRED, note: false }, 'task', true],
  ['any task under Required', { kind: 'workflow' }, REQUIRED, 'task', true],
])('whether the guard adds to %s', (_, route, specialist, name, isAdded) => {
  const tool = { ...ROUTE, texts: [name], ...route };
  const found = argumentToBrief(tool, { ...OPTIONAL, ...specialist }, { [name]: 'Write it' });
  expect(found).toBe(isAdded ? name : null);
});

test.each<[Partial<Route>, JsonObject, string | undefined]>([
  [{ texts: ['task', 'tone'] }, { task: ' \n', tone: 'kind' }, 'task'],
  [{ texts: ['task'] }, {}, 'task'],
  [{ texts: ['brief'], hasBarePrompt: true }, { brief: '' }, 'brief'],
  [{ texts: ['task'], kind: 'workflow' }, { task: '' }, 'task'],
  [{ texts: ['task'] }, { task: { goal: 'Write' } }, undefined],
  [{ texts: ['instructions'] }, { instructions: '' }, undefined],
  [{ texts: ['query'], kind: 'workflow' }, { query: '' }, undefined],
  [{ texts: ['task'], declared: ['task', 'id'], kind: 'workflow' }, { task: '', id: 0 }, undefined],
  [{ hasBarePrompt: true }, {}, undefined],
])('a tool with %j called with %j lacks %s', (route, args, name) => {
  expect(blankTask({ ...ROUTE, ...route }, OPTIONAL, args)).toBe(name);
});

test.each(['en', 'es'] as const)('Hard Wall reads the attempt of a task in %s', (language) => {
  const second = { attempt: 2, previous: null };
  const limits = { language, maxAttemptsPerTopic: 2 };
  const task = briefTask('Attempt 1 of 2: Refund', second, REQUIRED, limits);
  expect(checkAttempt({ task }, {})).toMatchObject({ hardwall: { ok: true, attempt: 2 } });
});

test.each([
  ['Refund CH-502', '  refund\tch-502 !\n', true],
  ['¿Dónde está?', '¿do\u0301nde está…', true],
  ['Pay 1.50', 'Pay 150', false],
  ['Add 5', 'Add -5', false],
  ['Explain C', 'Explain C#', false],
  ['Watch youtu.be/aB3', 'Watch youtu.be/Ab3', false],
])('whether %j and %j are identical: %s', (one, other, isSame) => {
  const [first, second] = [one, other].map((task) => plainArguments(ROUTE, { task }));
  expect(sameJson(first, second)).toBe(isSame);
});

test('a replay says so, whatever the result is', () => {
  expect(markReplay([{ id: 1 }], 'Again.')).toEqual([
    { id: 1 },
    { hardwall: { replayed: 'Again.' } },
  ]);
  expect(markReplay('Done', 'Again.')).toBe('Done\n\n[Again.]');
  expect(markReplay({ hardwall: { ok: true } }, 'Again.')).toEqual({
    hardwall: { ok: true, replayed: 'Again.' },
  });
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
    sameJson(declaredArguments(route, { task: 'a', id: 'call_1' }), { task: 'a' });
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
  expect(defaults).toEqual({ ...guard_defaults.value, specialists: {}, runOnce: {} });
});
