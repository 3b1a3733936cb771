import {
  type IDataObject,
  type IExecuteFunctions,
  type INodeExecutionData,
  type INodeType,
  type INodeTypeDescription,
  NodeConnectionTypes,
  NodeOperationError,
} from 'n8n-workflow';

import { checkLanguage } from '../shared/contract';
import { language } from '../shared/properties';
import { routeItems } from '../shared/routing';
import { withSetting } from '../shared/settings';
import { isObject } from '../shared/values';
import { judgeTurns } from './judging';
import { turnReader } from './logs';

const TAG = 'hardwall';

export class Outcome implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Outcome',
    name: 'outcome',
    icon: { light: 'file:outcome.svg', dark: 'file:outcome.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle: 'of the agent',
    description: 'Follow an agent, and set apart the items that it did not really handle',
    defaults: { name: 'Outcome' },
    inputs: [NodeConnectionTypes.Main],
    outputs: [NodeConnectionTypes.Main, NodeConnectionTypes.Main],
    outputNames: ['Handled', 'Needs Attention'],
    // A check that the model may choose to skip is no check.
    usableAsTool: undefined,
    properties: [
      {
        displayName:
          'Connect <b>Needs Attention</b> to whatever tells a person, and then on to your reply. A chat or webhook gets no answer from a loose second output.',
        name: 'attentionNotice',
        type: 'notice',
        default: '',
      },
      { ...language, description: 'The language of the sentence for the customer' },
    ],
  };

  execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
    const turnsOf = turnReader(this);
    const { customData: tags } = this.getWorkflowDataProxy(0).$execution as Pick<
      IExecuteFunctions,
      'customData'
    >;
    const judge = (fields: IDataObject, itemIndex: number) => {
      const tongue = withSetting('Language', () =>
        checkLanguage(this.getNodeParameter('language', itemIndex)),
      );
      const turns = turnsOf(itemIndex);
      if (!turns.length) {
        throw new NodeOperationError(
          this.getNode(),
          'This item cannot be traced back to an AI Agent',
          {
            description: 'Connect the Outcome straight after the agent.',
          },
        );
      }
      const outcome = judgeTurns(turns, tongue);
      // A Contract Gate between the agent and this node may have refused the answer.
      const earlier = isObject(fields.hardwall) ? fields.hardwall : {};
      const ok = outcome.ok && earlier.ok !== false;
      if (!ok || !tags.get(TAG)) tags.set(TAG, ok ? 'handled' : 'needs_attention');
      return { ...fields, hardwall: { ...earlier, ...outcome, ok } };
    };
    return Promise.resolve(routeItems(this, judge));
  }
}
