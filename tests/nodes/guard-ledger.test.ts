import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';

import * as calls from '../../nodes/DelegationGuard/ledger/calls';
import {
  type Admission,
  admit,
  type Limits,
  newLedger,
  type Reply,
  settle,
} from '../../nodes/DelegationGuard/ledger/delegations';
import { identifiersIn } from '../../nodes/DelegationGuard/ledger/identifiers';
import type { Status } from '../../nodes/shared/contract';
import { guard_defaults } from '../../schemas/tables/guard.json';

const RUNS = { seed: 3, numRuns: 1500 };
const DEFAULTS: Limits = guard_defaults.value;

/** `status` is what the specialist will answer, if it is asked. */
type Move = {
  tool: string;
  task: string;
  topic: string | null;
  status: Status | 'passed' | 'error';
  otherCalls?: number;
};
type Event = Move & {
  rule: string;
  label: string | null;
  case: number | null;
  round: number;
  attempt?: number;
  told?: string;
};

function reply({ status, task: summary }: Move): Reply {
  if (status === 'passed') return { passed: summary };
  const fields = { summary, data: {}, missing: [] };
  const error = { ok: false as const, reason: 'agent_error', violations: [], raw: '' };
  return status === 'error'
    ? { contract: { status: 'needs_human', ...fields, hardwall: error } }
    : { contract: { status, ...fields, hardwall: { ok: true, repairs: [] } } };
}

/**
 * Plays a turn of messages, each with parallel calls. With `order` they overlap, as on AI Agent 2,
 * and finish in that order. Without, they run one by one with the ledger stored in between.
 */
function play(messages: Move[][], limits = DEFAULTS, order?: number[], required = true): Event[] {
  const settings = { ...limits, language: 'en' as const };
  const events: Event[] = [];
  let ledger = newLedger();
  messages.forEach((message, round) => {
    const waiting = [...message];
    const running: [Move, Admission][] = [];
    const finish = (index: number) => {
      const [[move, admission]] = running.splice(index % running.length, 1);
      ledger = JSON.parse(JSON.stringify(ledger)) as typeof ledger;
      const told = settle(ledger, admission, reply(move), settings)?.status ?? move.status;
      events.push({ ...admission, ...move, rule: 'ran', label: admission.topic, round, told });
    };
    for (;;) {
      while (waiting.length) {
        const [move] = waiting;
        const words = { wording: move.task, identifiers: identifiersIn(move.task) };
        const call = { id: `${move.tool} ${move.task}`, round: String(round), required };
        const verdict = admit(ledger, { otherCalls: 0, ...move, ...call, ...words }, settings);
        if (verdict.kind === 'wait') break;
        waiting.shift();
        if (verdict.kind === 'run') running.push([move, verdict]);
        else
          events.push({ rule: 'identical_call', ...verdict, ...move, label: verdict.topic, round });
        if (!order && running.length) finish(0);
      }
      if (!running.length) break;
      finish(order?.[events.length % order.length] ?? 0);
    }
    expect(waiting).toEqual([]);
  });
  return events;
}

function move(
  tool: string,
  task: string,
  topic: string | null,
  status: Move['status'] = 'resolved',
): Move {
  return { tool, task, topic, status };
}

const rules = (...messages: (Move | Move[])[]) =>
  play(messages.map((message) => [message].flat())).map(({ rule }) => rule);

const optionalRules = (...messages: (Move | Move[])[]) =>
  play(
    messages.map((message) => [message].flat()),
    DEFAULTS,
    undefined,
    false,
  ).map(({ rule }) => rule);

const count = (max: number) => fc.integer({ min: 1, max });
const anyOrder = fc.option(fc.array(fc.nat(9), { minLength: 1 }), { nil: undefined });

describe('whatever the model and the specialists do', () => {
  const anyMove = fc.record({
    tool: fc.constantFrom('A', 'B', 'C', '__proto__'),
    task: fc.nat(7).map(String),
    topic: fc.constantFrom(null, '', 'fee', ' FEE', 'x', 'y', 'z', '__proto__'),
    status: fc.constantFrom<Move['status']>(
      ...(['passed', 'error'] as const),
      ...(['resolved', 'out_of_scope', 'out_of_scope', 'pending_info', 'needs_human'] as const),
    ),
  });
  const anyTurn = fc.array(fc.array(anyMove, { maxLength: 6 }), { maxLength: 10 });
  const anyLimits = fc.record({
    maxAttemptsPerTopic: count(3),
    maxDelegations: count(12),
    maxOutOfScope: count(5),
  });

  test.each([true, false])(
    'every call is answered, and no limit is passed (required: %s)',
    async (required) => {
      const property = fc.property(anyTurn, anyLimits, anyOrder, (turn, limits, order) => {
        const events = play(turn, limits, order, required);
        const ran = events.filter(({ rule }) => rule === 'ran');
        expect(events).toHaveLength(turn.flat().length);
        expect(ran.length).toBeLessThanOrEqual(limits.maxDelegations);
        const failures = ran.filter(
          ({ status }) => status === 'out_of_scope' || status === 'error',
        );
        expect(failures.length).toBeLessThanOrEqual(limits.maxOutOfScope);
        for (const { attempt } of ran)
          expect(attempt).toBeLessThanOrEqual(limits.maxAttemptsPerTopic);
      });
      await fc.assert(property, RUNS);
    },
  );

  test('a required contract closes a case, and no specialist rejects one twice running', async () => {
    const property = fc.property(anyTurn, anyLimits, anyOrder, (turn, limits, order) => {
      const ran = play(turn, limits, order).filter(({ rule }) => rule === 'ran');
      ran.forEach((event, index) => {
        const before = ran.slice(0, index).filter((earlier) => earlier.case === event.case);
        const since = before.slice(before.findLastIndex((e) => e.status !== 'out_of_scope') + 1);
        expect(event.attempt).toBe(since.length + 1);
        expect(since.map(({ tool }) => tool)).not.toContain(event.tool);
        for (const { told } of before)
          expect(['resolved', 'passed', 'out_of_scope']).toContain(told);
      });
    });
    await fc.assert(property, RUNS);
  });

  test('calls that are answered all run, but for one that repeats the call before it', async () => {
    const answered = anyMove.map((drawn) => ({ ...drawn, status: 'passed' as const }));
    const turns = fc.array(fc.array(answered, { maxLength: 4 }), { maxLength: 6 });
    const property = fc.property(turns, anyOrder, (turn, order) => {
      const ids = turn.flat().map(({ tool, task }) => `${tool} ${task}`);
      const ran = play(turn, DEFAULTS, order, false).filter(({ rule }) => rule === 'ran');
      expect(ran.map(({ tool, task }) => `${tool} ${task}`).sort()).toEqual(
        ids.filter((id, index) => id !== ids[index - 1]).sort(),
      );
    });
    await fc.assert(property, RUNS);
  });
});

describe('with an optional contract', () => {
  const stuck = move('A', 'Refund it', 't', 'pending_info');
  const again = move('A', 'Please refund it', 't');

  test('a specialist that is stuck is asked again only when there is news', () => {
    expect(optionalRules(stuck, again)).toEqual(['ran', 'nothing_new']);
    expect(optionalRules(stuck, move('B', 'Find it', 't', 'needs_human'), again).at(-1)).toBe(
      'nothing_new',
    );
    expect(optionalRules(stuck, move('B', 'Find it', 'u', 'passed'), again).at(-1)).toBe('ran');
    expect(optionalRules([move('B', 'Find it', 'u'), stuck], again).at(-1)).toBe('ran');
    expect(optionalRules(stuck, { ...again, otherCalls: 1 }).at(-1)).toBe('ran');
    expect(optionalRules(stuck, move('A', 'Refund ML-1042', 't')).at(-1)).toBe('ran');
  });

  test('an error may be tried once more', () => {
    const failing = move('A', 'Write', 't', 'error');
    expect(optionalRules(failing, failing, failing)).toEqual(['ran', 'ran', 'identical_call']);
    expect(optionalRules([failing, failing])).toEqual(['ran', 'identical_call']);
    expect(rules(failing, failing)).toEqual(['ran', 'identical_call']);
  });

  test('tasks sent to one specialist at once do not close or spend each other', () => {
    expect(optionalRules([stuck, again])).toEqual(['ran', 'ran']);
    const misrouted = ['One', 'Other'].map((task) => move('A', task, 't', 'out_of_scope'));
    expect(optionalRules(misrouted, move('B', 'One', 't'))).toEqual(['ran', 'ran', 'ran']);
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
      for (const { rule, told, status } of play(turn, tight, order)) {
        expect([rule, told]).toEqual(['ran', status]);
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

  test('a task that names another order is another case', () => {
    const lost = move('A', 'Trace ML-1042', 'support', 'needs_human');
    const next = ['Trace ML-2077', 'Look again for ML-1042'].map((task) =>
      move('A', task, 'support'),
    );
    expect(rules(lost, ...next)).toEqual(['ran', 'ran', 'topic_closed']);
    const [, second] = play([[move('A', 'ML-1', null, 'out_of_scope')], [move('B', 'ML-2', null)]]);
    expect(second.attempt).toBe(1);
  });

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
    ending: fc.record({ failed: fc.boolean(), digest: fc.constantFrom('x', 'y') }),
  });
  const anyLimits = fc.record({
    maxCalls: count(25),
    maxCallsPerTool: count(15),
    maxSameResults: count(3),
    maxRetries: fc.nat(2),
  });

  /** Makes each call in a message of its own. */
  function playCalls(
    drawn: { tool: string; task: number; ending: calls.Ending }[],
    limits: calls.Limits,
  ) {
    const ledger: calls.Ledger = [];
    return drawn.map(({ tool, task, ending }, round) => {
      const verdict = calls.admit(ledger, { tool, id: tool + task, round: String(round) }, limits);
      if (verdict.kind === 'run') calls.settle(ledger, verdict, ending);
      return verdict.kind;
    });
  }

  test('a call runs exactly when it is within all four limits', async () => {
    const anyCalls = fc.array(anyCall, { maxLength: 40, size: 'max' });
    const property = fc.property(anyCalls, anyLimits, (drawn, limits) => {
      const ran: typeof drawn = [];
      playCalls(drawn, limits).forEach((kind, index) => {
        const call = drawn[index];
        const isTwin = ({ tool, task }: typeof call) => tool === call.tool && task === call.task;
        const marksOf = (some: typeof drawn) =>
          some
            .filter(isTwin)
            .map(({ ending }) => (ending.failed ? '!' : ending.digest))
            .join('');
        const texts = ran.map((earlier) => JSON.stringify(earlier));
        const news = ran.findLastIndex(
          (e, at) => !isTwin(e) && !e.ending.failed && texts.indexOf(texts[at]) === at,
        );
        const isWithin =
          ran.length < limits.maxCalls &&
          ran.filter(({ tool }) => tool === call.tool).length < limits.maxCallsPerTool &&
          !marksOf(ran).endsWith('!'.repeat(limits.maxRetries + 1)) &&
          ['x', 'y'].every(
            (result) => marksOf(ran.slice(news + 1)).split(result).length <= limits.maxSameResults,
          );
        expect(kind).toBe(isWithin ? 'run' : 'refuse');
        if (isWithin) ran.push(call);
      });
    });
    await fc.assert(property, RUNS);
  });

  test('a read may give the same result after each new write', () => {
    const ending = { failed: false, digest: 'x' };
    const drawn = [0, 1, 0, 2, 0, 3, 0, 0, 0, 0].map((task) => ({ tool: 'A', task, ending }));
    expect(playCalls(drawn, guard_defaults.value).indexOf('refuse')).toBe(9);
  });

  test('running calls count, and an identical one waits for its twin and gets its result', () => {
    const ledger: calls.Ledger = [];
    const limits = { ...guard_defaults.value, maxCalls: 2 };
    const send = (id: string) => calls.admit(ledger, { tool: 'A', id, round: '0' }, limits);
    const verdicts = ['a', 'a', 'b', 'c'].map(send);
    expect(verdicts.map(({ kind }) => kind)).toEqual(['run', 'wait', 'run', 'refuse']);
    calls.settle(ledger, verdicts[0] as calls.Admission, { failed: false, digest: '', result: 7 });
    expect(send('a')).toEqual({ kind: 'replay', result: 7 });
  });
});
