/** The referee of Plain Tools mode, which changes no argument and no result. */

import { digest } from '../../shared/digest';
import { foundNothing } from '../../shared/proof';
import * as calls from '../ledger/calls';
import type { Rule } from '../ledger/verdict';
import { correction, markReplay, refusalContract, say } from '../messages';
import { declaredArguments, plainArguments, type Route } from '../route';
import type { PlainSettings } from '../settings';
import { byRule, type Referee, type RunsOnce, type Step, type Turn, UNPLACED } from './referee';

export function plainReferee(
  settings: PlainSettings,
  turn: Turn,
  route: Route,
  runsOnce: () => RunsOnce,
): Referee {
  const { limits, language } = settings;
  const { tool } = route;
  const ledger = (turn.calls ??= []);
  const standing = () => ({
    contract: null,
    ...UNPLACED,
    counts: { calls: ledger.length, toolCalls: calls.callsTo(ledger, tool) },
  });
  const answer = (rule: Rule, result: unknown): Step => ({
    kind: 'answer',
    ruling: { ...standing(), ...byRule(rule), result },
  });

  return {
    begin({ args, round, fault }) {
      if (fault) return answer('invalid_arguments', correction(tool, fault, language));
      const once = settings.runsOnce(route)
        ? digest([tool, plainArguments(route, args)])
        : undefined;
      // Code and ids can differ by case or spacing alone, so only Run Once looks past those.
      const id = once ?? digest([tool, declaredArguments(route, args)]);
      const earlier = once && runsOnce()[once];
      if (earlier && !ledger.some((call) => call.id === id && !call.ending)) {
        const result = earlier.result ?? say('still_running', language);
        return answer('run_once', markReplay(result, say('replayed_once', language, { tool })));
      }
      const verdict = calls.admit(ledger, { tool, id, round }, limits);
      if (verdict.kind === 'wait') return verdict;
      if (verdict.kind === 'replay') {
        const note = say('replayed_call', language, { tool });
        return answer('identical_call', markReplay(verdict.result, note));
      }
      if (verdict.kind === 'refuse') {
        return answer(verdict.rule, refusalContract(verdict, { tool, topic: null }, language));
      }
      if (once) runsOnce()[once] = {};
      return { kind: 'run', args, ticket: { admission: verdict, once } };
    },

    finish({ admission, once }, { value: result, failed }) {
      calls.settle(ledger, admission, { failed, digest: digest(result), result });
      if (once) runsOnce()[once] = { result: result ?? '' };
      const { attempt } = admission;
      const hasFailed = failed && !foundNothing(JSON.stringify(result) ?? '');
      const doubt = hasFailed ? { reason: 'tool_failed' as const, subject: tool } : null;
      return { ...standing(), attempt, doubt, decision: 'allowed', rule: null, result };
    },
  };
}
