/** Reads a LangChain tool's arguments, and makes the copy of it that the agent is given. */

import { generateZodSchema } from 'n8n-workflow';

import type { JsonObject } from '../../shared/contract';
import {
  faultIn,
  type JsonSchema,
  type PlannedCall,
  type Tool,
  type Zod,
} from '../../shared/n8n/tools';
import { isObject } from '../../shared/values';
import type { Route } from '../route';
import type { Serve } from './inline';
import type { Detach } from './streaming';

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

type Wrapping = {
  guard: string;
  serve: Serve;
  /** Describes the argument to add, if one is to be added. */
  topic?: string;
  detach?: Detach;
  isFutile: (route: Route, call: PlannedCall) => boolean;
};

export function wrapTool(
  tool: Tool,
  route: Route,
  { guard, serve, topic, detach, isFutile }: Wrapping,
) {
  const text = textInput(tool);
  const schema = text ?? tool.schema;
  const argumentsIn = (input: unknown) => (isObject(input) ? input : { input: input as string });
  // `_call` lies inside LangChain's parsing and callbacks, so both happen once, as without a guard.
  const run = async (input: unknown, ...callbacks: unknown[]) =>
    await serve(route, argumentsIn(input), {
      invoke: (args) => {
        const given = text || !isObject(input) ? args.input : args;
        return detach ? detach(() => tool._call(given)) : tool._call(given, ...callbacks);
      },
    });
  const wrapper = Object.assign(
    Object.create(Object.getPrototypeOf(tool) as object) as Tool,
    tool,
    {
      schema: topic && !route.keepsTopic ? withTopic(schema, topic) : schema,
      // With `isFromToolkit`, AI Agent 3 tells the guard which of its tools was called.
      metadata: { ...tool.metadata, sourceNodeName: guard, isFromToolkit: true },
      _call: run,
      func: run,
      isFutile: (call: PlannedCall) => isFutile(route, call),
    },
  );
  const parseAndRun = wrapper.call.bind(wrapper);
  // AI Agent 2 fails as a whole when LangChain rejects a tool's arguments.
  wrapper.call = (input, ...options) =>
    parseAndRun(input, ...options).catch((error: Error) => {
      if (error.constructor.name !== 'ToolInputParsingException') throw error;
      const args = argumentsIn(input);
      return serve(route, args, { fault: faultIn(wrapper, args) ?? error.message });
    });
  return wrapper;
}
