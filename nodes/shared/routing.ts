/** Sends each item out by the first or second output of a node, as its report says. */

import {
  NodeOperationError,
  type IDataObject,
  type IExecuteFunctions,
  type INodeExecutionData,
} from 'n8n-workflow';

export type Judged = IDataObject & { hardwall: { ok: boolean } };

/**
 * One item out for each item in, linked to it and with its binary data. With `answersCaller`, a
 * refusal is an answer in its own right, which a sub-workflow that ends here must return.
 */
export function routeItems(
  context: IExecuteFunctions,
  judge: (fields: IDataObject, itemIndex: number) => Judged,
  { answersCaller }: { answersCaller: boolean },
): INodeExecutionData[][] {
  const passed: INodeExecutionData[] = [];
  const refused: INodeExecutionData[] = [];
  // n8n gives the caller of a sub-workflow only the first output of its last node.
  const refusals = answersCaller && endsSubWorkflow(context) ? passed : refused;
  for (const [itemIndex, { json: fields, binary }] of context.getInputData().entries()) {
    const links = { pairedItem: { item: itemIndex }, ...(binary && { binary }) };
    try {
      const json = judge(fields, itemIndex);
      (json.hardwall.ok ? passed : refusals).push({ json, ...links });
    } catch (error) {
      // If a node that is set to continue throws, n8n sends all its input out by the first output.
      if (!context.continueOnFail()) {
        throw new NodeOperationError(context.getNode(), error as Error, { itemIndex });
      }
      // n8n moves an item of this shape to the error output, if there is one.
      refusals.push({ json: { error: (error as Error).message }, ...links });
    }
  }
  return [passed, refused];
}

function endsSubWorkflow(context: IExecuteFunctions): boolean {
  return (
    context.getMode() === 'integrated' && !context.getChildNodes(context.getNode().name).length
  );
}
