import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

import * as calls from '../../nodes/DelegationGuard/ledger/calls';
import {
  type Admission,
  admit,
  type Limits,
  newLedger,
  settle,
} from '../../nodes/DelegationGuard/ledger/delegations';
import type { Contract, Status } from '../../nodes/shared/contract';
import { guard_defaults } from '../../schemas/tables/guard.json';

const RUNS = { seed: 3, numRuns: 1500 };
const DEFAULTS: Limits = guard_defaults.value;

/** `status` is what the specialist will answer, if it is asked. */
type Move = { tool: string; task: string; topic: string | null; status: Status };
type Event = Move & { rule: string; label: string | null; attempt?: number; result?: Contract };

function reply(status: Status, summary: string): Contract {
  return { status, summary, data: {}, missing: [], hardwall: { ok: true, repairs: [] } };
}

/**
 * Plays a turn of messages, each with parallel calls. With `order` they overlap, as on AI Agent 2,
 * and finish in that order. Without, they run one by one with the ledger stored in between.
 */
function play(messages: Move[][], limits = DEFAULTS, order?: number[]): Event[] {
  const settings = { ...limits, language: 'en' as const };
  const events: Event[] = [];
  let ledger = newLedger();
  messages.forEach((message, round) => {
    let waiting = message;
    const running: [Move, Admission][] = [];
    const finish = (index: number) => {
      const [[move, admission]] = running.splice(index % running.length, 1);
      ledger = JSON.parse(JSON.stringify(ledger)) as typeof ledger;
      const result = settle(ledger, admission, reply(move.status, move.task), settings);
      events.push({ ...admission, ...move, rule: 'ran', label: admission.topic, result });
    };
    for (;;) {
      waiting = waiting.filter((move) => {
        const id = `${move.tool} ${move.task}`;
        const request = { ...move, id, wording: move.task, round: String(round) };
        const verdict = admit(ledger, request, settings);
        if (verdict.kind === 'run') running.push([move, verdict]);
        else if (verdict.kind !== 'wait')
          events.push({ ...verdict, ...move, label: verdict.topic });
        if (!order && running.length) finish(0);
        return verdict.kind === 'wait';
      });
      if (!running.length) break;
      finish(order?.[events.length % order.length] ?? 0);
    }
    expect(waiting).toEqual([]);
  });
  return events;
}

function move(tool: string, task: string, topic: string | null, status: Status = 'resolved'): Move {
  return { tool, task, topic, status };
}

const rules = (...messages: (Move | Move[])[]) =>
  play(messages.map((message) => [message].flat())).map(({ rule }) => rule);

const count = (max: number) => fc.integer({ min: 1, max });
const anyOrder = fc.option(fc.array(fc.nat(9), { minLength: 1 }), { nil: undefined });

describe('whatever the model and the specialists do', () => {
  const anyMove = fc.record({
    tool: fc.constantFrom('A', 'B', 'C', '__proto__'),
    task: fc.nat(7).map(String),
    topic: fc.constantFrom(null, '', 'fee', ' FEE', 'x', 'y', 'z', '__proto__'),
    status: fc.constantFrom<Status>(
      ...(['resolved', 'out_of_scope', 'out_of_scope', 'pending_info', 'needs_human'] as const),
    ),
  });
  const anyTurn = fc.array(fc.array(anyMove, { maxLength: 6 }), { maxLength: 10 });
  const anyLimits = fc.record({
    maxAttemptsPerTopic: count(3),
    maxDelegations: count(12),
    maxOutOfScope: count(5),
  });

  test('every call is answered, and no limit is passed', async () => {
    const property = fc.property(anyTurn, anyLimits, anyOrder, (turn, limits, order) => {
      const events = play(turn, limits, order);
      const ran = events.filter(({ rule }) => rule === 'ran');
      expect(events).toHaveLength(turn.flat().length);
      expect(ran.length).toBeLessThanOrEqual(limits.maxDelegations);
      const rejections = ran.filter(({ status }) => status === 'out_of_scope');
      expect(rejections.length).toBeLessThanOrEqual(limits.maxOutOfScope);
      expect(new Set(ran.map(({ tool, task }) => tool + task)).size).toBe(ran.length);
      ran.forEach((event, index) => {
        const before = ran.slice(0, index).filter(({ label }) => label === event.label);
        const since = before.length - 1 - before.findLastIndex((e) => e.status === 'resolved');
        expect(event.attempt).toBe(since + 1);
        expect(event.attempt).toBeLessThanOrEqual(limits.maxAttemptsPerTopic);
        for (const { result, status, tool } of before) {
          expect(['resolved', 'out_of_scope']).toContain(result?.status);
          expect(status === 'out_of_scope' && tool === event.tool).toBe(false);
        }
      });
    });
    await fc.assert(property, RUNS);
  });
});

describe('a well-behaved turn', () => {
  const story = fc.record({
    named: fc.boolean(),
    steps: fc.constantFrom<Status[]>(
      ['resolved'],
      ['pending_info'],
      ['needs_human'],
      ['out_of_scope', 'resolved'],
      ['out_of_scope', 'pending_info'],
      ['resolved', 'resolved', 'resolved'],
      ['out_of_scope', 'resolved', 'out_of_scope', 'resolved'],
    ),
  });

  test('is never refused, one topic after another or all at once', async () => {
    const stories = fc.array(story, { maxLength: 6 });
    const property = fc.property(stories, fc.boolean(), anyOrder, (drawn, together, order) => {
      const topics = drawn.map(({ named, steps }, n) =>
        steps.map((status, step) =>
          move(`${n}.${step}`, `Do ${n}`, named ? `t${n}` : null, status),
        ),
      );
      const moves = topics.flat();
      const rejections = moves.filter(({ status }) => status === 'out_of_scope').length;
      // Calls sent at once can only be told apart by their topics.
      const turn =
        together && drawn.every(({ named }) => named)
          ? [0, 1, 2, 3].map((step) => topics.flatMap((steps) => steps.slice(step, step + 1)))
          : moves.map((only) => [only]);
      const tight = { ...DEFAULTS, maxDelegations: moves.length, maxOutOfScope: rejections + 1 };
      for (const { rule, result, status } of play(turn, tight, order)) {
        expect([rule, result?.status]).toEqual(['ran', status]);
      }
    });
    await fc.assert(property, RUNS);
  });
});

describe('topics', () => {
  const rejected = move('A', '1', 'Envío  tarde', 'out_of_scope');

  test.each([' envío tarde ', 'ENVÍO_TARDE', 'envi\u0301o-tarde', '', null])(
    '%j continues the rejected topic',
    (topic) => {
      const [, second] = play([[rejected], [move('B', '2', topic)]]);
      expect([second.label, second.attempt]).toEqual(['Envío  tarde', 2]);
    },
  );

  test('signs keep topics apart', () => {
    expect(rules(move('A', '1', 'C++', 'needs_human'), move('A', '2', 'C#'))).toEqual([
      'ran',
      'ran',
    ]);
  });

  test('a rejection is no longer continued once something else has run', () => {
    const events = play([[rejected], [move('B', '2', 'other')], [move('A', '3', null)]]);
    expect([events[2].rule, events[2].attempt]).toEqual(['ran', 1]);
  });

  test('asking the same specialist again costs no attempt', () => {
    const events = play([[rejected], [move('A', '2', null)], [move('B', '2', null)]]);
    expect(events.map(({ rule }) => rule)).toEqual(['ran', 'already_rejected', 'ran']);
    expect(events[2].attempt).toBe(2);
  });

  test('a rejected call that is sent again is refused, under any name', () => {
    expect(rules(rejected, { ...rejected, topic: 'new' })).toEqual(['ran', 'already_rejected']);
    expect(rules([rejected, rejected])).toEqual(['ran', 'identical_call']);
  });

  test('two rejections are each continued by a specialist that has not seen them', () => {
    const first = [move('A', '1', null, 'out_of_scope'), move('B', '2', null, 'out_of_scope')];
    const events = play([first, [move('A', '3', null), move('B', '4', null)]]);
    expect(events.slice(2).map(({ label }) => label)).toEqual(['untitled 2', 'untitled 1']);
  });

  test('a task passed on word for word keeps its topic, whichever was rejected first', () => {
    const first = [move('A', '1', null, 'out_of_scope'), move('A', '2', null, 'out_of_scope')];
    const events = play([first, [move('B', '2', null), move('C', '1', null)]]);
    expect(events.slice(2).map(({ label }) => label)).toEqual(['untitled 2', 'untitled 1']);
  });

  test('after the last attempt, the same words reach no third specialist but new ones do', () => {
    const spent = ['A', 'B'].map((tool) => move(tool, '1', null, 'out_of_scope'));
    expect(rules(...spent, move('C', '1', null))).toEqual(['ran', 'ran', 'topic_closed']);
    expect(rules(...spent, move('A', '2', null))).toEqual(['ran', 'ran', 'ran']);
  });

  test('the same words after pending_info open a topic, since another specialist may not need more', () => {
    expect(rules(move('A', '1', null, 'pending_info'), move('B', '1', null))).toEqual([
      'ran',
      'ran',
    ]);
  });
});

describe('plain tools', () => {
  const anyCall = fc.record({
    tool: fc.constantFrom('A', 'B'),
    task: fc.nat(2),
    ending: fc.record({ failed: fc.boolean(), result: fc.constantFrom('x', 'y') }),
  });
  const anyLimits = fc.record({
    maxCalls: count(25),
    maxCallsPerTool: count(15),
    maxSameResults: count(3),
    maxRetries: fc.nat(2),
  });

  test('a call runs exactly when it is within all four limits', async () => {
    const anyCalls = fc.array(anyCall, { maxLength: 40, size: 'max' });
    const property = fc.property(anyCalls, anyLimits, (drawn, limits) => {
      const ledger: calls.Ledger = [];
      const ran: typeof drawn = [];
      for (const call of drawn) {
        const ofTool = ran.filter(({ tool }) => tool === call.tool);
        const marks = ofTool
          .filter(({ task }) => task === call.task)
          .map(({ ending }) => (ending.failed ? '!' : ending.result))
          .join('');
        const isWithin =
          ran.length < limits.maxCalls &&
          ofTool.length < limits.maxCallsPerTool &&
          !marks.endsWith('!'.repeat(limits.maxRetries + 1)) &&
          ['x', 'y'].every((result) => marks.split(result).length <= limits.maxSameResults);
        const verdict = calls.admit(ledger, { tool: call.tool, id: call.tool + call.task }, limits);
        expect(verdict.kind).toBe(isWithin ? 'run' : 'refuse');
        if (verdict.kind !== 'run') continue;
        calls.settle(ledger, verdict, call.ending);
        ran.push(call);
      }
    });
    await fc.assert(property, RUNS);
  });

  test('running calls count, and an identical one waits for its twin', () => {
    const ledger: calls.Ledger = [];
    const limits = { ...guard_defaults.value, maxCalls: 2 };
    const kinds = ['a', 'a', 'b', 'c'].map((id) => calls.admit(ledger, { tool: 'A', id }, limits));
    expect(kinds.map(({ kind }) => kind)).toEqual(['run', 'wait', 'run', 'refuse']);
  });
});
