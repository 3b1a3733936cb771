/** Turns whatever a specialist said into the contract. */

import {
  max_raw_characters,
  statuses,
  terminal_statuses,
} from '../../schemas/tables/contract.json';
import { refusal_endings, refusal_summaries } from '../../schemas/tables/reasons.json';
import { wrapper_keys } from '../../schemas/tables/envelopes.json';
import {
  checkLanguage,
  type Contract,
  type ContractFields,
  type Json,
  type JsonObject,
  type Language,
  type RefusalReport,
  type Report,
} from './contract';
import { envelopeFault } from './reader/envelopes';
import { contractKind, hasEveryField, shapeContract } from './reader/fields';
import {
  findAnswers,
  newReading,
  readAnswers,
  type Reading,
  refusalReport,
  type Target,
  withText,
} from './reader/reader';
import { asRefusal, Refusal, refuse, type Repairs } from './reader/refusal';
import { doubtAbout } from './reader/standing';
import { firstCharacters } from './text';
import { compileSchema, type Warn } from './validator';
import { holdsSomething, isObject, sameJson } from './values';

export type NormalizerSettings = {
  dataSchema?: unknown;
  language?: string;
  formats?: boolean;
  warn?: Warn;
  /** Refuses a quoted contract of any status, and not only a quoted `resolved`. */
  refuseQuoted?: boolean;
};

const SUMMARIES: Record<string, { en: string; es: string }> = refusal_summaries.value;
const CONTRACT: Target = {
  kindOf: contractKind,
  isComplete: hasEveryField,
  clues: ['status', ...statuses.value],
  isText: false,
};

function hasKeys(value: Json | undefined, ...keys: string[]): value is JsonObject {
  return isObject(value) && sameJson(Object.keys(value).sort(), keys);
}

/** Whether this could be a reason or a repair, of this version of Hardwall or of another. */
function isCode(name: Json): boolean {
  return typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name);
}

function isViolation(found: Json): boolean {
  return (
    hasKeys(found, 'keyword', 'message', 'path') &&
    Object.values(found).every((text) => typeof text === 'string')
  );
}

/**
 * A refusal by an earlier node stays a refusal, and its repairs stay listed. Success is never
 * taken from there: the contract has just been checked afresh.
 */
function earlierVerdict(earlier: Json | undefined, status: string, repairs: Repairs): Report {
  if (
    hasKeys(earlier, 'ok', 'raw', 'reason', 'violations') &&
    earlier.ok === false &&
    terminal_statuses.value.includes(status) &&
    isCode(earlier.reason) &&
    typeof earlier.raw === 'string' &&
    firstCharacters(earlier.raw, max_raw_characters.value) === earlier.raw &&
    Array.isArray(earlier.violations) &&
    earlier.violations.every(isViolation)
  ) {
    return earlier as Report;
  }
  if (
    hasKeys(earlier, 'ok', 'repairs') &&
    earlier.ok === true &&
    Array.isArray(earlier.repairs) &&
    earlier.repairs.every(isCode)
  ) {
    for (const name of earlier.repairs) repairs.add(name as string);
  } else if (earlier !== undefined && earlier !== null) {
    repairs.add('forged_report');
  }
  return { ok: true, repairs: [...repairs].sort() };
}

/** The `hardwall` key for a contract that was read, with the notes of the one that came with it. */
function contractReport(earlier: Json | undefined, status: string, repairs: Repairs): Report {
  if (!isObject(earlier)) return earlierVerdict(earlier, status, repairs);
  const isNote = ([key, value]: [string, Json]) =>
    ['text', 'replayed'].includes(key) && typeof value === 'string';
  const members = Object.entries(earlier);
  const verdict = Object.fromEntries(members.filter((member) => !isNote(member)));
  return {
    ...earlierVerdict(verdict, status, repairs),
    ...Object.fromEntries(members.filter(isNote)),
  };
}

/** An item can hold an older contract beside a new reply, which then contradicts it. */
function answersBeside(value: Json, isAgentOutput: boolean): Json[] {
  try {
    return findAnswers(value, false, newReading(CONTRACT), 0, 0);
  } catch (error) {
    const { reason } = asRefusal(error);
    return isAgentOutput ? refuse(reason) : [];
  }
}

/** The gravest reason that the prose gives for doubting the contract, if any. */
function doubtOn({ sides }: Reading): string {
  const doubts = sides.map((each) => doubtAbout(each, true));
  return ['not_the_answer', 'contradicted'].find((doubt) => doubts.includes(doubt)) ?? '';
}

/** The contract on which all the answers agree. */
function theOneContract(answers: Json[], reading: Reading): Contract {
  const { repairs, instead } = reading;
  if (!answers.length) throw new Refusal(instead);
  const first = answers[0] as JsonObject;
  let rivals = answers.slice(1).filter((answer) => !sameJson(answer, first));
  for (const [key, value] of Object.entries(first)) {
    if (wrapper_keys.value.includes(key))
      rivals = rivals.concat(answersBeside(value, key === 'output'));
  }
  let fields: ContractFields;
  try {
    fields = shapeContract(first, repairs);
    if (rivals.some((rival) => !sameJson(shapeContract(rival as JsonObject, new Set()), fields))) {
      throw new Refusal('conflicting');
    }
  } catch (error) {
    throw rivals.length ? new Refusal('conflicting') : asRefusal(error);
  }
  // A ticket that the model looked up also has a status and a summary.
  const isRecord =
    /^(id|key|ticket)/.test(Object.keys(first)[0]) &&
    !('missing' in first) &&
    reading.kept.length > 0;
  if (fields.status === 'resolved' && isRecord) throw new Refusal('not_the_answer');
  if (fields.status === 'resolved' && holdsSomething(first.error)) {
    throw new Refusal(envelopeFault({ error: first.error }).reason);
  }
  const doubt = fields.status === 'resolved' ? doubtOn(reading) : '';
  if (doubt) throw new Refusal(doubt);
  if (answers.length > 1) repairs.add('repeated_answer');
  const report = contractReport(first.hardwall, fields.status, repairs);
  return { ...fields, hardwall: withText(report, reading) };
}

export function refusedContract(hardwall: RefusalReport, language: Language): Contract {
  const summary = SUMMARIES[hardwall.reason][language] + refusal_endings.value[language];
  return { status: 'needs_human', summary, data: {}, missing: [], hardwall };
}

/** Checks the settings once. The function it returns never throws on a bad reply. */
export function normalizer({
  dataSchema,
  language = 'en',
  formats = false,
  refuseQuoted = false,
  warn,
}: NormalizerSettings = {}): (reply: unknown) => Contract {
  const tongue = checkLanguage(language);
  const hasSchema = dataSchema !== undefined && dataSchema !== null;
  const checkData = hasSchema
    ? compileSchema(dataSchema, { formats, root: 'data', warn })
    : () => [];
  return (reply) => {
    const reading = newReading(CONTRACT);
    try {
      const contract = theOneContract(readAnswers(reply, reading), reading);
      if (refuseQuoted && doubtOn(reading) === 'not_the_answer')
        throw new Refusal('not_the_answer');
      const violations = contract.status === 'resolved' ? checkData(contract.data) : [];
      if (violations.length) throw new Refusal('invalid_data', 0, violations);
      return contract;
    } catch (error) {
      return refusedContract(refusalReport(error, reply, reading), tongue);
    }
  };
}
