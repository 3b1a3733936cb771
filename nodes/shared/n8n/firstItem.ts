/** Finds a memory or tool that n8n would set up from a batch's first item, for items that differ. */

import { type INode, type ISupplyDataFunctions, NodeConnectionTypes } from 'n8n-workflow';

import { batchOf, valueOf } from './agents';
import { nodeNamed } from './internals';
import { ownType, pluggedInto } from './kinds';

const QUOTED = String.raw`(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")`;
/** The fields after an item, up to the first method or computed key. */
const FIELDS = String.raw`(?:\??\.[\p{IDC}$]+(?![\p{IDC}$]|\s*\()|\[(?:\d+|${QUOTED})\])*`;
const reading = (...ways: string[]) => new RegExp(`(?:${ways.join('|')})${FIELDS}`, 'gu');

// The ways in which an expression finds its item. n8n keeps each right in fewer places than the last.
const PLACE = String.raw`\$(?:node|itemIndex)\b`;
const TRAIL = String.raw`(?:\$\(\s*${QUOTED}\s*)?\)\s*\??\.item\b`;
const BY_PLACE = reading(PLACE);
const BY_TRAIL = reading(PLACE, TRAIL);
const ANY_WAY = reading(PLACE, TRAIL, String.raw`\$(?:json|binary|input\.item)\b`);

/** What stands between double braces, at any depth of a node's parameters. */
function expressionsIn(value: unknown): string[] {
  if (typeof value === 'string')
    return value.startsWith('=') ? (value.match(/\{\{.*?\}\}/gs) ?? []) : [];
  return value && typeof value === 'object' ? Object.values(value).flatMap(expressionsIn) : [];
}

/** A memory that is set to Connected Chat Trigger Node prefers the item's own `sessionId`. */
function sessionOf(context: ISupplyDataFunctions, { parameters }: INode): string[] {
  if (parameters.sessionIdType !== 'fromInput')
    return expressionsIn(parameters.sessionKey ?? parameters.sessionId);
  const chat = context.getChatTrigger();
  const fallback = chat ? ` || $(${JSON.stringify(chat.name)}).first().json.sessionId` : '';
  return [`{{ $json.sessionId${fallback} }}`];
}

function enabled(context: ISupplyDataFunctions, nodes: { name: string }[]): INode[] {
  return nodes.flatMap(({ name }) => nodeNamed(context, name) ?? []).filter((n) => !n.disabled);
}

/** The first such node under the agent, if there is one. */
export function firstItemReader(context: ISupplyDataFunctions, agent: INode) {
  const guard = ownType(context, 'delegationGuard');
  const items = batchOf(context, agent);
  const differs = (expression: string) => {
    const valueFor = (index: number) => {
      const value = valueOf(context, `=${expression}`, index) ?? '';
      return typeof value === 'object' ? JSON.stringify(value) : `${value as string}`;
    };
    const first = valueFor(0);
    return items.some((_, index) => index > 0 && valueFor(index) !== first);
  };
  const mayDiffer = (read: string) => {
    const alone = `{{ JSON.stringify([${read}]) }}`;
    // A reading that names its node by a variable cannot be worked out alone.
    return valueOf(context, `=${alone}`) === undefined || differs(alone);
  };
  // An expression also differs by the time, by chance, or by a reading that n8n keeps right.
  const mixes = (expressions: string[], wrongWay: RegExp) =>
    expressions.some(
      (expression) => expression.match(wrongWay)?.some(mayDiffer) && differs(expression),
    );
  const memoryOf = ({ name }: INode, wrongWay: RegExp) =>
    enabled(context, pluggedInto(context, name, NodeConnectionTypes.AiMemory)).find((memory) =>
      mixes(sessionOf(context, memory), wrongWay),
    );

  const own = memoryOf(agent, ANY_WAY);
  if (own) return { name: own.name, isMemory: true };
  for (const top of enabled(context, pluggedInto(context, agent.name))) {
    const isGuarded = top.type === guard && agent.typeVersion >= 2;
    const wrongWay = isGuarded ? BY_PLACE : agent.typeVersion >= 3 ? BY_TRAIL : ANY_WAY;
    // A set is iterated in the order of its additions, so this walks down from the top.
    const tools = new Set([top]);
    for (const tool of tools) {
      const memory = memoryOf(tool, wrongWay);
      if (memory) return { name: memory.name, isMemory: true };
      if (tool.type !== guard && mixes(expressionsIn(tool.parameters), wrongWay))
        return { name: tool.name, isMemory: false };
      for (const below of enabled(context, pluggedInto(context, tool.name))) tools.add(below);
    }
  }
  return undefined;
}
