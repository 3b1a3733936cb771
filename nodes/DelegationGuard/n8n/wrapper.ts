/** Reads a LangChain tool's arguments, and makes the copy of it that the agent is given. */

import { generateZodSchema } from 'n8n-workflow';

import type { JsonObject } from '../../shared/contract';
import { isObject } from '../../shared/values';
import type { Route } from '../route';
import type { Serve } from './inline';

/** What the guard uses of Zod 3. Bundling a second Zod would fail n8n's `instanceof` checks. */
type Zod = {
  _def: {
    typeName: string;
    innerType?: Zod;
    schema?: Zod;
    effect?: { type: string };
    catchall?: Zod;
    unknownKeys?: string;
    checks?: { kind: string }[];
  };
  shape?: Record<string, Zod>;
  extend(shape: Record<string, unknown>): Zod;
};
type JsonSchema = { _def?: undefined; properties?: Record<string, JsonObject> };

export type Tool = {
  name: string;
  schema: Zod | JsonSchema;
  metadata?: Record<string, unknown>;
  _call(input: unknown, ...callbacks: unknown[]): Promise<unknown>;
};

/** LangChain declares a tool that takes one string as `{input}`, transformed to that string. */
function textInput({ schema }: Tool): Zod | undefined {
  const inner = schema._def?.schema;
  const isTransform = schema._def?.effect?.type === 'transform';
  return isTransform && Object.keys(inner?.shape ?? {}).join() === 'input' ? inner : undefined;
}

function isFreeText({ _def }: Zod): boolean {
  if (_def.innerType) return isFreeText(_def.innerType);
  return _def.typeName === 'ZodString' && !_def.checks?.some(({ kind }) => kind !== 'min');
}

function isFreeJsonText(property: JsonObject): boolean {
  const narrowing = ['enum', 'const', 'pattern', 'format', 'maxLength'];
  return property.type === 'string' && !narrowing.some((keyword) => keyword in property);
}

export function readArguments(tool: Tool): Pick<Route, 'declared' | 'texts' | 'keepsTopic'> {
  const schema = textInput(tool) ?? tool.schema;
  const fields = schema._def
    ? Object.entries(schema.shape ?? {}).map(([name, field]) => [name, isFreeText(field)] as const)
    : Object.entries(schema.properties ?? {}).map(
        ([name, field]) => [name, isFreeJsonText(field)] as const,
      );
  const names = fields.map(([name]) => name);
  const isExtensible = Boolean(schema._def ? schema.shape : schema.properties);
  const isClosed =
    schema._def?.catchall?._def.typeName === 'ZodNever' &&
    schema._def.unknownKeys !== 'passthrough';
  return {
    declared: isClosed ? names : null,
    texts: fields.filter(([, isText]) => isText).map(([name]) => name),
    // A union or a record cannot be given a `topic`, so any that arrives is the tool's.
    keepsTopic: names.includes('topic') || !isExtensible,
  };
}

function withTopic(schema: Zod | JsonSchema, description: string): Zod | JsonSchema {
  if (!schema._def) {
    const topic = { type: 'string', description };
    return { ...schema, properties: { ...schema.properties, topic } };
  }
  // A null or a number here must not fail a call that would have run without the guard.
  const topic = generateZodSchema({ key: 'topic', type: 'string' }).optional().catch(undefined);
  return schema.extend({ topic: topic.describe(description) });
}

/** `topic` describes the argument to add, if one is to be added. */
export function wrapTool(tool: Tool, route: Route, guard: string, serve: Serve, topic?: string) {
  const text = textInput(tool);
  const schema = text ?? tool.schema;
  // `_call` lies inside LangChain's parsing and callbacks, so both happen once, as without a guard.
  const call = async (input: unknown, ...callbacks: unknown[]) =>
    await serve(route, isObject(input) ? input : { input: input as string }, async (args) => {
      return await tool._call(text || !isObject(input) ? args.input : args, ...callbacks);
    });
  return Object.assign(Object.create(Object.getPrototypeOf(tool) as object) as Tool, tool, {
    schema: topic && !route.keepsTopic ? withTopic(schema, topic) : schema,
    // With `isFromToolkit`, AI Agent 3 tells the guard which of its tools was called.
    metadata: { ...tool.metadata, sourceNodeName: guard, isFromToolkit: true },
    _call: call,
    func: call,
  });
}
