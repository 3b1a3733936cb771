/**
 * Keeps each call's arguments its own where agents invoke their tools themselves. n8n numbers a
 * tool's runs from the moment it was loaded. So once another agent has used the same tool node, a
 * call reads `$fromAI` from that agent's run, and writes its result there, where Proof looks.
 */

import { type ISupplyDataFunctions, NodeConnectionTypes } from 'n8n-workflow';

import { nodeNamed, runsOf } from '../../shared/n8n/internals';
import { pluggedInto } from '../../shared/n8n/kinds';
import type { Tool } from '../../shared/n8n/tools';
import type { Route } from '../route';
import { loadTools } from './tools';

/** Code Tool, Think, MCP Client Tool and the like ask for a number at each call, and are safe. */
function numbersItsRuns(context: ISupplyDataFunctions, name: string): boolean {
  const { type = '', disabled } = nodeNamed(context, name) ?? {};
  return !disabled && /(Tool|\.toolWorkflow)$/.test(type) && !/mcp/i.test(type);
}

/** The node, and the tools at any depth under it. */
function teamOf(context: ISupplyDataFunctions, name: string): string[] {
  return [name, ...pluggedInto(context, name, NodeConnectionTypes.AiTool, -1).map((n) => n.name)];
}

/** Whether a call must wait for one that is running on the node `other`. */
export function clashes(context: ISupplyDataFunctions, { kind, node }: Route, other: string) {
  if (node === other) return kind === 'agent' && pluggedInto(context, node).length > 0;
  const theirs = new Set(teamOf(context, other));
  return teamOf(context, node).some((name) => theirs.has(name) && numbersItsRuns(context, name));
}

export type Renewal = {
  /** Loads a node's tool anew if another agent has run it. */
  renew: (node: string) => Promise<void>;
  /** Notes a call of the guard's own. */
  count: (node: string) => void;
};

export function renewalOf(
  context: ISupplyDataFunctions,
  itemIndex: number,
  loaded: { tool: Tool; route: Route }[],
): Renewal {
  const nextRun = new Map(
    loaded.map(({ route: { node } }) => [node, runsOf(context, node).length]),
  );
  const toolOf = (tools: typeof loaded, node: string) =>
    tools.find(({ route }) => route.node === node)?.tool ?? {};
  return {
    async renew(node) {
      const { length } = runsOf(context, node);
      if (length <= (nextRun.get(node) ?? 0) || !numbersItsRuns(context, node)) return;
      nextRun.set(node, length);
      Object.assign(toolOf(loaded, node), toolOf(await loadTools(context, itemIndex), node));
    },
    count: (node) => void nextRun.set(node, (nextRun.get(node) ?? 0) + 1),
  };
}
