import {
  NodeConnectionTypes,
  type IDataObject,
  type IExecuteFunctions,
  type INodeExecutionData,
  type INodeType,
  type INodeTypeDescription,
} from 'n8n-workflow';

import type { JsonObject } from '../shared/contract';
import { banner } from '../shared/n8n/banner';
import { routeItems } from '../shared/routing';
import { isOn } from '../shared/settings';
import { properties } from './description';
import { compileGate, type Gate, type GateSettings } from './gate';

export class ContractGate implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Contract Gate',
    name: 'contractGate',
    icon: { light: 'file:contractGate.svg', dark: 'file:contractGate.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle: '={{ $parameter.operation + ($parameter.field ? ": " + $parameter.field : "") }}',
    description: "Turn an agent's reply into checked JSON, or refuse it and say why",
    defaults: { name: 'Contract Gate' },
    inputs: [NodeConnectionTypes.Main],
    outputs: [NodeConnectionTypes.Main, NodeConnectionTypes.Main],
    outputNames: ['Valid', 'Refused'],
    // A check that the model may choose to skip is no check.
    usableAsTool: undefined,
    properties,
  };

  execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
    const operation = this.getNodeParameter('operation', 0);
    // Expressions can give each item its own settings, but most items share theirs.
    const gates = new Map<string, Gate>();
    const warnings = new Set<string>();
    const gateFor = (itemIndex: number) => {
      const settings = settingsFor(this, operation, itemIndex);
      const key = JSON.stringify(settings);
      const gate = gates.get(key) ?? compileGate(settings, (warning) => warnings.add(warning));
      gates.set(key, gate);
      return gate;
    };
    // Reading the parameters costs as much as judging an item. An expression opens with "=".
    const varies = JSON.stringify(this.getNode().parameters).includes('"=');
    let gate: Gate | undefined;
    const judge = (fields: IDataObject, itemIndex: number) => {
      if (varies || !gate) gate = gateFor(itemIndex);
      return gate(fields as JsonObject);
    };
    const outputs = routeItems(this, judge, { refusalsHoldData: operation === 'validate' });
    for (const warning of warnings) this.addExecutionHints(banner(warning, 'warning'));
    return Promise.resolve(outputs);
  }
}

function settingsFor(context: IExecuteFunctions, operation: string, item: number): GateSettings {
  const read = (name: string, hidden: unknown): unknown =>
    context.getNodeParameter(name, item, hidden);
  return {
    operation,
    field: read('field', ''),
    schemaType: read('schemaType', 'schema'),
    schema: read(operation === 'normalize' ? 'dataSchema' : 'schema', ''),
    example: read(operation === 'normalize' ? 'dataExample' : 'example', ''),
    includeOtherFields: isOn('Include Other Input Fields', read('includeOtherFields', false)),
    formats: isOn('Check Formats', read('formats', false)),
    language: read('language', 'en'),
  };
}
