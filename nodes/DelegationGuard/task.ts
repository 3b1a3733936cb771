/** Finds the argument that carries a specialist's task, and adds what the guard has to say. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import { system_words, task_names, task_words, value_words } from '../../schemas/tables/task.json';
import type { JsonObject, Language } from '../shared/contract';
import { firstCharacters, wordsOfName } from '../shared/text';
import type { Admission } from './ledger/delegations';
import { say } from './messages';
import { type Route, wordsIn } from './route';
import type { Specialist } from './settings';

/** JSON, or one token such as an order number, an address or a URL. */
function isForCode(text: string): boolean {
  const isJson = /^(\{\s*["}]|\[\s*["{[\]\d])/.test(text) && /[}\]]$/.test(text);
  return isJson || (/^[!-~]+$/.test(text) && /[\d@/_]/.test(text));
}

function isStated(name: string): boolean {
  return task_names.value.includes(name.toLowerCase());
}

/**
 * The argument that holds the task, and whether its name says so. Text added to an id, or to the
 * body of an e-mail, does harm, so in doubt there is none.
 */
export function findTask(kind: Route['kind'], args: JsonObject) {
  const given = Object.entries(args).flatMap(([name, value]) =>
    typeof value === 'string' ? [{ name, words: wordsOfName(name), text: value.trim() }] : [],
  );
  const stated = given.find(({ name }) => isStated(name));
  if (stated || kind === 'other') return stated && { name: stated.name, named: true };

  const free = given.filter(
    ({ words }) =>
      !value_words.value.includes(words.at(-1) ?? '') &&
      !words.some((word) => system_words.value.includes(word)),
  );
  // An agent's arguments reach nothing but its prompt. A workflow may hand them to code.
  for (const word of task_words.value) {
    const named = free.find(({ words }) => words.includes(word));
    if (!named) continue;
    return kind === 'agent' || !isForCode(named.text)
      ? { name: named.name, named: true }
      : undefined;
  }
  const prose = free.filter(({ text }) => !isForCode(text));
  const [longest] = prose.sort((a, b) => b.text.length - a.text.length);
  const isSentence = prose.length === 1 && longest.text.split(/\s+/, 4).length > 3;
  return longest && (kind === 'agent' || isSentence)
    ? { name: longest.name, named: false }
    : undefined;
}

/** The argument that the guard may add to. Unless the contract is required, it must be sure. */
export function argumentToBrief(route: Route, specialist: Specialist, args: JsonObject) {
  const { taskArgument, required, note } = specialist;
  if (note === false && !required) return null;
  if (taskArgument) return typeof args[taskArgument] === 'string' ? taskArgument : null;
  const texts = route.texts.map((name) => [name, args[name]] as const);
  const found = findTask(route.kind, Object.fromEntries(texts));
  const isSure = route.kind === 'agent' && found?.named && !route.hasParser;
  return found && (required || isSure) ? found.name : null;
}

/** The argument that should hold the task, if the specialist would be started on nothing. */
export function blankTask(route: Route, specialist: Specialist, args: JsonObject) {
  const isBlank = (name: string) => !wordsIn(args[name] ?? null).trim();
  const task = specialist.taskArgument ?? route.texts.find(isStated);
  // The `task` of another kind of tool may be a field that is rightly left empty.
  const isNeeded = route.kind === 'agent' || specialist.required || specialist.taskArgument;
  if (task && isNeeded) return isBlank(task) ? task : undefined;
  const isEmpty = (route.declared ?? route.texts).every(isBlank);
  return isEmpty ? (task ?? (route.hasBarePrompt ? route.texts[0] : undefined)) : undefined;
}

export function briefTask(
  task: string,
  { attempt, previous }: Pick<Admission, 'attempt' | 'previous'>,
  { required, dataSchema }: Pick<Specialist, 'required' | 'dataSchema'>,
  { language, maxAttemptsPerTopic: limit }: { language: Language; maxAttemptsPerTopic: number },
): string {
  // The number comes first, where Hard Wall looks for it.
  const parts = [(attempt > 1 ? say('attempt', language, { count: attempt, limit }) : '') + task];
  if (previous) {
    // As one JSON string, another model's words cannot pass for a paragraph of ours.
    const summary = JSON.stringify(firstCharacters(previous.summary, max_raw_characters.value));
    parts.push(say('previous', language, { tool: previous.tool, summary }));
  }
  parts.push(say(required ? 'instructions' : 'note', language));
  if (dataSchema !== undefined) {
    parts.push(say('data_schema', language, { schema: JSON.stringify(dataSchema) }));
  }
  return parts.join('\n\n');
}
