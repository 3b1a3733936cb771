/** What the guard knows of a tool behind it. It is plain JSON, so n8n can store it. */

import type { Json, JsonObject } from '../shared/contract';
import { BLANKS, stripEnd } from '../shared/text';
import { digest } from '../shared/digest';

export type Route = {
  /** The name that the model calls. */
  tool: string;
  node: string;
  kind: 'agent' | 'workflow' | 'other';
  inToolkit: boolean;
  /** The arguments that the tool declares, or null if it accepts others too. */
  declared: string[] | null;
  /** Those of them that take any text. */
  texts: string[];
  /** Whether `topic` is the tool's own argument, and so is passed on. */
  keepsTopic: boolean;
  /** Whether it is an agent whose output parser decides the form of its reply. */
  hasParser: boolean;
  /** Whether it is an agent whose prompt is nothing but what the model writes. */
  hasBarePrompt: boolean;
  /** Whether it is an agent whose model and tools are nodes, so that its run can be seen. */
  isOnCanvas: boolean;
};

/** An argument that the tool does not declare cannot make a call a different one. */
export function declaredArguments({ declared }: Route, args: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(args).filter(([name]) => declared?.includes(name) ?? true),
  );
}

/** A text without its case, spacing and closing punctuation. A path or URL keeps its case. */
function plainly(text: string): string {
  const words = stripEnd(text.normalize('NFC'), `${BLANKS}.,;!?…。`).trim().split(/\s+/);
  return words.map((word) => (word.includes('/') ? word : word.toLowerCase())).join(' ');
}

/** The arguments as two identical calls share them, however a model has typed each. */
export function plainArguments(route: Route, args: JsonObject): JsonObject {
  const text = JSON.stringify(declaredArguments(route, args));
  return JSON.parse(text, (_, value: unknown) =>
    typeof value === 'string' ? plainly(value) : value,
  ) as JsonObject;
}

/** Equal for the same words sent to two specialists, whatever each calls its arguments. */
export function wordingOf(args: JsonObject): string {
  return digest(Object.values(args).map(digest).sort());
}

/** Every text and number in a value. */
export function wordsIn(value: Json): string {
  if (typeof value !== 'object') return String(value);
  return value ? Object.values(value).map(wordsIn).join('\n') : '';
}

/** Separates the model's name for the topic from the arguments that the tool is to receive. */
export function takeTopic({ keepsTopic, texts }: Route, written: JsonObject) {
  const { topic, ...others } = written;
  // A tool's own list of topics names categories, which two separate requests may share.
  const isLabel = typeof topic === 'string' && (!keepsTopic || texts.includes('topic'));
  return { topic: isLabel ? topic : null, args: keepsTopic ? written : others };
}

/** How many of these calls went to tools that are not behind the guard. */
export function otherCallsAmong(tools: string[], routes: Route[]): number {
  return tools.filter((name) => routes.every(({ tool }) => tool !== name)).length;
}
