/** The nodes of n8n that the guards tell apart, and how they find them on the canvas. */

import {
  type AINodeConnectionType,
  type IExecuteFunctions,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
} from 'n8n-workflow';

export const AI = '@n8n/n8n-nodes-langchain';
export const AGENT = `${AI}.agent`;
export const AGENT_TOOL = `${AI}.agentTool`;
/** Calls one of n8n's first-class Agents, whose model and tools are not on the canvas. */
export const MESSAGE_AGENT_TOOL = 'n8n-nodes-base.messageAnAgentTool';

export const MODEL_SELECTOR = `${AI}.modelSelector`;

/** Only these tools check their arguments when the engine runs them. Others take what comes. */
export const CHECKING_TOOLS = [`${AI}.toolWorkflow`, `${AI}.toolCode`];

/** The type of one of this package's nodes. */
export function ownType(context: IExecuteFunctions | ISupplyDataFunctions, kind: string): string {
  return context.getNode().type.replace(/\w+$/, kind);
}

export function isAgent(type: string): boolean {
  return type === AGENT || type === AGENT_TOOL;
}

export function isApproval(type: string): boolean {
  return type.endsWith('HitlTool');
}

/** The nodes on one port of a node. With a depth of -1, also those on the same port of each. */
export function pluggedInto(
  context: IExecuteFunctions | ISupplyDataFunctions,
  node: string,
  connectionType: AINodeConnectionType = NodeConnectionTypes.AiTool,
  depth = 1,
) {
  return context.getParentNodes(node, { connectionType, depth });
}
