import {
  type INodeType,
  type INodeTypeDescription,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  type SupplyData,
} from 'n8n-workflow';

import { showingErrors } from '../shared/n8n/errors';
import { properties } from './description';
import { supplyModel } from './n8n/supply';

export class ModelGuard implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Model Guard',
    name: 'modelGuard',
    icon: { light: 'file:modelGuard.svg', dark: 'file:modelGuard.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle:
      '={{ $parameter.maxCost ? "max cost: " + $parameter.maxCost : "max calls: " + ($parameter.maxModelCalls || "any") }}',
    description:
      'Stand between an agent and its chat model, so that every run ends in an answer, inside a budget',
    defaults: { name: 'Model Guard' },
    inputs: [
      {
        type: NodeConnectionTypes.AiLanguageModel,
        displayName: 'Chat Model',
        required: true,
        maxConnections: 1,
      },
    ],
    outputs: [NodeConnectionTypes.AiLanguageModel],
    outputNames: ['Model'],
    // It supplies a model; n8n must not generate a tool version of it.
    usableAsTool: undefined,
    properties,
  };

  async supplyData(this: ISupplyDataFunctions, itemIndex: number): Promise<SupplyData> {
    return await showingErrors(this, NodeConnectionTypes.AiLanguageModel, () =>
      supplyModel(this, itemIndex),
    );
  }
}
