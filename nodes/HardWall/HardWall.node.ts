import {
  NodeConnectionTypes,
  type IDataObject,
  type IExecuteFunctions,
  type INodeExecutionData,
  type INodeType,
  type INodeTypeDescription,
} from 'n8n-workflow';

import { checkLanguage } from '../shared/contract';
import { routeItems, type Judged } from '../shared/routing';
import { listOfNames, wholeNumber, withSetting } from '../shared/settings';
import { checkAttempt } from '../shared/wall';
import { properties } from './description';

export class HardWall implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Hard Wall',
    name: 'hardWall',
    icon: { light: 'file:hardWall.svg', dark: 'file:hardWall.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle: '={{ "max attempts: " + $parameter.maxAttempts }}',
    description: 'Stop a task that is past its attempts before it reaches a specialist',
    defaults: { name: 'Hard Wall' },
    inputs: [NodeConnectionTypes.Main],
    outputs: [NodeConnectionTypes.Main, NodeConnectionTypes.Main],
    outputNames: ['Proceed', 'Refused'],
    // A check that the model may choose to skip is no check.
    usableAsTool: undefined,
    properties,
  };

  execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
    const judge = (fields: IDataObject, itemIndex: number) => {
      const read = (name: string): unknown => this.getNodeParameter(name, itemIndex);
      const settings = {
        maxAttempts: wholeNumber('Max Attempts', read('maxAttempts')),
        required: listOfNames('Required Fields', read('requiredFields')),
        language: withSetting('Language', () => checkLanguage(read('language'))),
      };
      return checkAttempt(fields, settings) as Judged;
    };
    return Promise.resolve(routeItems(this, judge));
  }
}
