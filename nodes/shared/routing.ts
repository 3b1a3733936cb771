/** Sends each item out by the first or second output of a node, as its report says. */

import {
  NodeOperationError,
  type IConnection,
  type IDataObject,
  type IExecuteFunctions,
  type INodeExecutionData,
} from 'n8n-workflow';

export type Judged = IDataObject & { hardwall: { ok: boolean } };

const NO_OPERATION = 'n8n-nodes-base.noOp';

/**
 * One item out for each item in, linked to it and with its binary data. `refusalsHoldData` says
 * that a refused item still has its fields, so that it could be taken for a valid one.
 */
export function routeItems(
  context: IExecuteFunctions,
  judge: (fields: IDataObject, itemIndex: number) => Judged,
  { refusalsHoldData = false } = {},
): INodeExecutionData[][] {
  const first: INodeExecutionData[] = [];
  const second: INodeExecutionData[] = [];
  // n8n gives the caller of a sub-workflow only the first output of its last node.
  const answersCaller = endsSubWorkflow(context);
  const refusals = answersCaller ? first : second;
  for (const [itemIndex, { json: fields, binary }] of context.getInputData().entries()) {
    const links = { pairedItem: { item: itemIndex }, ...(binary && { binary }) };
    try {
      const json = judge(fields, itemIndex);
      if (json.hardwall.ok) first.push({ json, ...links });
      else if (answersCaller && refusalsHoldData) {
        first.push({ json: { hardwall: json.hardwall }, pairedItem: links.pairedItem });
        second.push({ json, ...links });
      } else refusals.push({ json, ...links });
    } catch (error) {
      // If a node that is set to continue throws, n8n sends all its input out by the first output.
      if (!context.continueOnFail()) {
        throw new NodeOperationError(context.getNode(), error as Error, { itemIndex });
      }
      // n8n moves an item of this shape to the error output, if there is one.
      refusals.push({ json: { error: (error as Error).message }, ...links });
    }
  }
  return [first, second];
}

/** Whether the first output leads to the caller through no work, and the second leads nowhere. */
function endsSubWorkflow(context: IExecuteFunctions): boolean {
  if (context.getMode() !== 'integrated') return false;
  const { name } = context.getNode();
  return context
    .getChildNodes(name)
    .every(
      (child) =>
        child.type === NO_OPERATION &&
        connectionsInto(context, child)?.every(({ node, index }) => node !== name || index !== 1),
    );
}

/** `getConnections` is not in n8n's public API. An end-to-end test pins it. */
function connectionsInto(context: IExecuteFunctions, node: { name: string }) {
  const internal = context as { getConnections?: (to: unknown, type: string) => IConnection[][] };
  return internal.getConnections?.(node, 'main').flat();
}
