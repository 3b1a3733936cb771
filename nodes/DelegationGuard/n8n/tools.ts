/** Loads the tools behind the guard, and stops the run if one of them cannot work there. */

import { type ISupplyDataFunctions, NodeConnectionTypes } from 'n8n-workflow';

import type { Route } from '../route';
import { setupError } from '../../shared/n8n/errors';
import { callerOf, executionOrderOf, nodeNamed } from '../../shared/n8n/internals';
import {
  AGENT,
  AGENT_TOOL,
  AI,
  isApproval,
  MESSAGE_AGENT_TOOL,
  pluggedInto,
} from '../../shared/n8n/kinds';
import type { Tool } from '../../shared/n8n/tools';
import { readArguments } from './wrapper';

const BARE_PROMPT = /^=\s*\{\{\s*(\/\*.*?\*\/\s*)?\$fromAI\((?!.*\{\{).*\)\s*\}\}\s*$/is;
const KINDS: Record<string, Route['kind']> = {
  [AGENT_TOOL]: 'agent',
  [MESSAGE_AGENT_TOOL]: 'agent',
  [`${AI}.toolWorkflow`]: 'workflow',
};

function checkWiring(context: ISupplyDataFunctions, nodes: { name: string; type: string }[]) {
  const guard = context.getNode();
  for (const { name, type } of nodes) {
    if (isApproval(type)) {
      throw setupError(
        context,
        `"${name}" asks a person for approval, which cannot be done behind "${guard.name}". Connect "${name}" straight to the agent`,
        'To limit the tools that need approval too, put a guard between them and the approval node.',
      );
    }
    if (type === guard.type) {
      throw setupError(
        context,
        `The guard "${name}" cannot be behind the guard "${guard.name}". Connect "${name}" straight to the agent`,
        'An agent can have several guards side by side, each with its own limits.',
      );
    }
  }
  const caller = callerOf(context);
  if (caller?.type === `${AI}.mcpTrigger`) {
    throw setupError(
      context,
      `"${guard.name}" cannot tell an MCP client's turns apart. Connect the tools straight to "${caller.name}"`,
      'Put the guard in the calling workflow, between its agent and its MCP Client Tool.',
    );
  }
  if (caller?.type === `${AI}.toolExecutor` && caller.parameters.node === guard.name) {
    throw setupError(
      context,
      `"${guard.name}" does nothing by itself. Run its agent, or one of the tools behind it`,
      'Each call that the agent then makes is one run of the guard.',
    );
  }
  const usesEngine = caller?.type === AGENT && caller.typeVersion >= 3;
  if (usesEngine && executionOrderOf(context) !== 'v1') {
    throw setupError(
      context,
      `"${guard.name}" needs the workflow's Execution Order to be v1. Change it in the workflow's settings`,
      'In the older order, AI Agent 3 carries on before its tools have run.',
    );
  }
}

function checkTool(context: ISupplyDataFunctions, tool: Tool, route: Route) {
  const guard = context.getNode().name;
  if (typeof tool._call !== 'function') {
    throw setupError(
      context,
      `"${route.node}" is not a kind of tool that "${guard}" can run. Connect it straight to the agent`,
    );
  }
  const isUnderAgent3 = (callerOf(context)?.typeVersion ?? 0) >= 3;
  if (isUnderAgent3 && !route.inToolkit && route.declared?.includes('tool')) {
    throw setupError(
      context,
      `"${route.node}" has an argument named "tool", which n8n overwrites behind "${guard}". Rename that argument`,
    );
  }
}

function describeAgent(context: ISupplyDataFunctions, name: string) {
  const { type, parameters = {} } = nodeNamed(context, name) ?? {};
  const isBare = (prompt: unknown) => typeof prompt === 'string' && BARE_PROMPT.test(prompt);
  if (type === MESSAGE_AGENT_TOOL) {
    const hasParser = Boolean(parameters.useStructuredOutput);
    return { hasParser, hasBarePrompt: isBare(parameters.message), isOnCanvas: false };
  }
  if (type !== AGENT_TOOL) return { hasParser: false, hasBarePrompt: false, isOnCanvas: false };
  const parsers = pluggedInto(context, name, NodeConnectionTypes.AiOutputParser);
  return {
    hasParser: parameters.hasOutputParser === true && parsers.some(({ disabled }) => !disabled),
    hasBarePrompt: isBare(parameters.text),
    isOnCanvas: true,
  };
}

export async function loadTools(context: ISupplyDataFunctions, itemIndex: number) {
  const nodes = pluggedInto(context, context.getNode().name).filter(({ disabled }) => !disabled);
  checkWiring(context, nodes);
  // One response for each enabled node, in the same order. n8n closes MCP connections itself.
  const responses = (await context.getInputConnectionData(
    NodeConnectionTypes.AiTool,
    itemIndex,
  )) as (Tool | Tool[] | { tools: Tool[] })[];
  return responses.flatMap((response, index) => {
    const { name: node, type } = nodes[index];
    const tools = 'tools' in response ? response.tools : [response].flat();
    return tools.map((tool) => {
      const route: Route = {
        tool: tool.name,
        node,
        kind: KINDS[type] ?? 'other',
        inToolkit: 'tools' in response || tool.metadata?.isFromToolkit === true,
        ...readArguments(tool),
        ...describeAgent(context, node),
      };
      checkTool(context, tool, route);
      return { tool, route };
    });
  });
}
