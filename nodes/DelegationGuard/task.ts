/** Finds the argument that carries a specialist's task, and adds the contract to it. */

import { max_raw_characters } from '../../schemas/tables/contract.json';
import type { JsonObject, Language } from '../shared/contract';
import { firstCharacters } from '../shared/text';
import type { Admission } from './ledger/delegations';
import { say } from './messages';
import type { Route } from './route';

const TASK_NAMES = ['task', 'tarea'];
/** Best first. */
const TASK_WORDS = (
  'task tarea prompt instruction instructions instrucción instruccion instrucciones request ' +
  'solicitud petición peticion question pregunta query consulta input message mensaje'
).split(' ');
const VALUE_WORDS = new Set(
  (
    'id ids uuid key token code number no ref reference sku slug email phone url link path name ' +
    'date type kind status priority language format json sql código codigo número numero nombre ' +
    'fecha tipo estado idioma correo'
  ).split(' '),
);

function wordsOf(name: string): string[] {
  return (
    name
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  );
}

/** JSON, or one token such as an order number, an address or a URL. */
function isForCode(text: string): boolean {
  const isJson = /^(\{\s*["}]|\[\s*["{[\]\d])/.test(text) && /[}\]]$/.test(text);
  return isJson || (/^[!-~]+$/.test(text) && /[\d@/_]/.test(text));
}

/**
 * Text added to an id, or to the body of an e-mail, does harm, while a specialist without the
 * instructions is only refused. So in doubt there is no task argument.
 */
export function findTaskArgument({ kind, texts }: Route, args: JsonObject): string | null {
  const given = texts.flatMap((name) => {
    const value = args[name];
    return typeof value === 'string' ? [{ name, words: wordsOf(name), text: value.trim() }] : [];
  });
  const stated = given.find(({ name }) => TASK_NAMES.includes(name.toLowerCase()));
  if (stated || kind === 'other') return stated?.name ?? null;

  const free = given.filter(({ words }) => !VALUE_WORDS.has(words.at(-1) ?? ''));
  // An agent's arguments reach nothing but its prompt. A workflow may hand them to code.
  for (const word of TASK_WORDS) {
    const named = free.find(({ words }) => words.includes(word));
    if (named) return kind === 'agent' || !isForCode(named.text) ? named.name : null;
  }
  const prose = free.filter(({ text }) => !isForCode(text));
  if (kind === 'agent') return prose.sort((a, b) => b.text.length - a.text.length)[0]?.name ?? null;
  const isSentence = prose.length === 1 && prose[0].text.split(/\s+/, 4).length > 3;
  return isSentence ? prose[0].name : null;
}

export function briefTask(
  task: string,
  { attempt, previous }: Admission,
  settings: { language: Language; maxAttemptsPerTopic: number; dataSchema?: unknown },
): string {
  const { language, maxAttemptsPerTopic: limit, dataSchema } = settings;
  // The number comes first, where Hard Wall looks for it.
  const parts = [(attempt > 1 ? say('attempt', language, { count: attempt, limit }) : '') + task];
  if (previous) {
    // As one JSON string, another model's words cannot pass for a paragraph of ours.
    const summary = JSON.stringify(firstCharacters(previous.summary, max_raw_characters.value));
    parts.push(say('previous', language, { tool: previous.tool, summary }));
  }
  parts.push(say('instructions', language));
  if (dataSchema !== undefined) {
    parts.push(say('data_schema', language, { schema: JSON.stringify(dataSchema) }));
  }
  return parts.join('\n\n');
}
