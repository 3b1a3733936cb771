/** Reports what is wrong with a guard's set-up, where its user will look. */

import {
  type AINodeConnectionType,
  type IExecuteFunctions,
  type ISupplyDataFunctions,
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

/** Reads parameters, and turns any complaint about one into an error of the guard's set-up. */
export function checked<Result>(
  context: IExecuteFunctions | ISupplyDataFunctions,
  read: () => Result,
): Result {
  let cause;
  try {
    return read();
  } catch (error) {
    cause = error as Error;
  }
  throw setupError(context, `${context.getNode().name}: ${cause.message}`);
}

/** Gives the guard a failed run with the message, which turns it red on the canvas. */
export async function showingErrors<Result>(
  context: ISupplyDataFunctions,
  port: AINodeConnectionType,
  supply: () => Promise<Result>,
): Promise<Result> {
  const [ending] = await Promise.allSettled([supply()]);
  if (ending.status === 'fulfilled') return ending.value;
  const error = ending.reason as Partial<NodeOperationError> & Error;
  const node = context.getNode();
  if (error.functionality === 'configuration-node' && error.node?.name === node.name) {
    const { index } = context.addInputData(port, [[{ json: {} }]]);
    const description = error.description ?? undefined;
    const shown = new NodeOperationError(node, error.message, { description });
    context.addOutputData(port, index, shown);
  }
  throw error;
}

export function lostCall(context: IExecuteFunctions | ISupplyDataFunctions) {
  return new NodeOperationError(context.getNode(), 'An earlier call in this turn never finished');
}
