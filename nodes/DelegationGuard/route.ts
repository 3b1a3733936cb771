/** What the guard knows of a tool behind it. It is plain JSON, so n8n can store it. */

import { createHash } from 'node:crypto';

import type { JsonObject } from '../shared/contract';
import { isObject } from '../shared/values';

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
};

/** Equal for equal JSON values, whatever the order of their keys. */
export function digest(value: unknown): string {
  const text = JSON.stringify([value], (_, member: unknown) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
  return createHash('sha256').update(text).digest('base64');
}

/** An argument that the tool does not declare cannot make a call a different one. */
export function identify({ tool, declared }: Route, args: JsonObject) {
  const read = Object.entries(args).filter(([name]) => declared?.includes(name) ?? true);
  return { tool, id: digest([tool, Object.fromEntries(read)]) };
}

/** Equal for the same words sent to two specialists, whatever each calls its arguments. */
export function wordingOf(args: JsonObject): string {
  return digest(Object.values(args).map(digest).sort());
}

/** Separates the model's name for the topic from the arguments that the tool is to receive. */
export function takeTopic({ keepsTopic, texts }: Route, written: JsonObject) {
  const { topic, ...others } = written;
  // A tool's own list of topics names categories, which two separate requests may share.
  const isLabel = typeof topic === 'string' && (!keepsTopic || texts.includes('topic'));
  return { topic: isLabel ? topic : null, args: keepsTopic ? written : others };
}
