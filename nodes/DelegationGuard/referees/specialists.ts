/** The referee of Specialists mode. */

import { digest } from '../../shared/digest';
import { checkAttempt } from '../../shared/wall';
import * as delegations from '../ledger/delegations';
import { identifiersIn } from '../ledger/identifiers';
import type { Rule } from '../ledger/verdict';
import { correction, markReplay, refusalContract, say } from '../messages';
import { type Proof, readReply } from '../reply';
import { plainArguments, type Route, takeTopic, wordingOf, wordsIn } from '../route';
import type { SpecialistsSettings } from '../settings';
import { argumentToBrief, blankTask, briefTask } from '../task';
import { byRule, type Referee, type Step, type Turn, UNPLACED } from './referee';

function decisionOn(reply: delegations.Reply, proof: Proof) {
  if ('passed' in reply) return { decision: 'passed', rule: null };
  const { hardwall } = reply.contract;
  if (hardwall.ok)
    return { decision: hardwall.repairs.length ? 'repaired' : 'allowed', rule: null };
  const isOwnRule = proof === 'doubted' || hardwall.reason === 'wound_down';
  return byRule(isOwnRule ? (hardwall.reason as Rule) : 'unusable_reply');
}

export function specialistReferee(
  settings: SpecialistsSettings,
  turn: Turn,
  route: Route,
): Referee {
  const { language } = settings;
  const { tool } = route;
  const specialist = settings.specialist(route);
  const { required } = specialist;
  const ledger = (turn.delegations ??= delegations.newLedger());
  const rules = { ...settings.limits, language };
  const standing = (place?: delegations.Place) => ({
    contract: required ? ('required' as const) : ('optional' as const),
    ...UNPLACED,
    ...(place && { topic: place.topic, case: place.case }),
    counts: { delegations: ledger.delegations.length, failures: delegations.failuresIn(ledger) },
  });
  const answer = (rule: Rule, result: unknown, place?: delegations.Place): Step => ({
    kind: 'answer',
    ruling: { ...standing(place), ...byRule(rule), result },
  });
  const finish: Referee['finish'] = ({ taskArgument = null, task = '', ...ticket }, toolResult) => {
    const admission = ticket.admission as delegations.Admission;
    const {
      proof,
      doubt = null,
      ...reply
    } = readReply(toolResult, specialist, { tool, task, language });
    const refusal = delegations.settle(ledger, admission, reply, rules);
    return {
      ...standing(admission),
      attempt: admission.attempt,
      taskArgument,
      proof,
      doubt,
      ...(refusal ? byRule('max_attempts') : decisionOn(reply, proof)),
      result: refusal ?? ('passed' in reply ? reply.passed : reply.contract),
    };
  };

  return {
    begin({ args: written, round, otherCalls, fault }) {
      const { topic, args } = takeTopic(route, written);
      const argument = blankTask(route, specialist, args);
      const cause = argument ? say('blank_task', language, { argument }) : fault;
      if (cause) return answer('invalid_arguments', correction(tool, cause, language));

      const plain = plainArguments(route, args);
      const words = { wording: wordingOf(plain), identifiers: identifiersIn(wordsIn(plain)) };
      const request = { tool, id: digest([tool, plain]), round, topic, required, otherCalls };
      const verdict = delegations.admit(ledger, { ...request, ...words }, rules);
      if (verdict.kind === 'wait') return verdict;
      if (verdict.kind === 'replay') {
        const note = say('replayed_task', language, { tool });
        return answer('identical_call', markReplay(verdict.result, note), verdict);
      }
      if (verdict.kind === 'refuse') {
        const refusal = refusalContract(verdict, { tool, topic: verdict.topic }, language);
        return answer(verdict.rule, refusal, verdict);
      }
      // The ledger has counted the attempt, so the wall reads none from the task's own words.
      const wall = { required: specialist.requiredFields, language };
      const value = checkAttempt({ ...args, task: tool, attempt: 1 }, wall);
      if (!value.hardwall.ok) {
        const observe = () => ({ isCut: false, woundDown: null });
        const ruling = finish({ admission: verdict }, { value, failed: false, observe });
        return { kind: 'answer', ruling };
      }
      const name = argumentToBrief(route, specialist, args);
      const briefed = name && {
        [name]: briefTask(args[name] as string, verdict, specialist, rules),
      };
      const ticket = { admission: verdict, taskArgument: name, task: wordsIn(args) };
      return { kind: 'run', args: { ...args, ...briefed }, ticket };
    },

    finish,
  };
}
