/** Reports what is wrong with the guard's set-up, where its user will look. */

import {
  type IExecuteFunctions,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  NodeOperationError,
} from 'n8n-workflow';

/** Without `functionality`, n8n would store "Error in sub-node" in place of the message. */
export function setupError(
  context: IExecuteFunctions | ISupplyDataFunctions,
  message: string,
  description?: string,
) {
  const options = { description, functionality: 'configuration-node' } as const;
  return new NodeOperationError(context.getNode(), message, options);
}

/** Gives the guard a failed run with the message, which turns it red on the canvas. */
export async function showingErrors<Result>(
  context: ISupplyDataFunctions,
  supply: () => Promise<Result>,
): Promise<Result> {
  const [ending] = await Promise.allSettled([supply()]);
  if (ending.status === 'fulfilled') return ending.value;
  const error = ending.reason as Partial<NodeOperationError> & Error;
  const node = context.getNode();
  if (error.functionality === 'configuration-node' && error.node?.name === node.name) {
    const { index } = context.addInputData(NodeConnectionTypes.AiTool, [[{ json: {} }]]);
    const description = error.description ?? undefined;
    const shown = new NodeOperationError(node, error.message, { description });
    context.addOutputData(NodeConnectionTypes.AiTool, index, shown);
  }
  throw error;
}

export function lostCall(context: IExecuteFunctions | ISupplyDataFunctions) {
  return new NodeOperationError(context.getNode(), 'An earlier call in this turn never finished');
}
