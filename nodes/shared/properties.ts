/** Parameters that several nodes have. */

import type { INodeProperties } from 'n8n-workflow';

export const language: INodeProperties = {
  displayName: 'Language',
  name: 'language',
  type: 'options',
  default: 'en',
  options: [
    { name: 'English', value: 'en' },
    { name: 'Spanish', value: 'es' },
  ],
  description: 'The language in which a refusal says why',
};

type Box = Pick<INodeProperties, 'displayName' | 'name' | 'default' | 'description' | 'hint'>;
type Conditions = Record<string, string[]>;

/** The choice between the two boxes. Its default is what a workflow saved without it means. */
export const schemaType: INodeProperties = {
  displayName: 'Schema Type',
  name: 'schemaType',
  type: 'options',
  noDataExpression: true,
  default: 'schema',
  options: [
    { name: 'JSON Schema', value: 'schema', description: 'Write the rules as a JSON Schema' },
    {
      name: 'Example',
      value: 'example',
      description: 'Give an example. Each of its fields is required, and must have the same type.',
    },
  ],
};

/** A JSON editor that shows for one Schema Type. A blank one is drawn red, so default to {}. */
export function schemaBox(type: 'schema' | 'example', box: Box, show: Conditions = {}, rows = 4) {
  const displayOptions = { show: { ...show, schemaType: [type] } };
  return { ...box, type: 'json', typeOptions: { rows }, displayOptions } satisfies INodeProperties;
}

/**
 * The boxes `dataSchema` and `dataExample`, to follow `schemaType` in a node or in a row of a
 * collection. `optionalSchema` reads them.
 */
export function dataSchemaBoxes(show: Conditions = {}): INodeProperties[] {
  const optional = { default: '{}', hint: 'Leave as {} to allow any data' };
  const schema = {
    displayName: 'Data Schema',
    name: 'dataSchema',
    description: 'A JSON Schema that data must fit when the status is resolved',
  };
  const example = {
    displayName: 'Data Example',
    name: 'dataExample',
    description: 'An example of data when the status is resolved, such as {"refund_id": "RF-1"}',
  };
  return [
    schemaBox('schema', { ...schema, ...optional }, show),
    schemaBox('example', { ...example, ...optional }, show),
  ];
}

export const refusedNotice: INodeProperties = {
  displayName:
    'If other nodes follow in a sub-workflow, connect <b>Refused</b> to a last node, such as No Operation. n8n returns nothing to the caller from a loose second output.',
  name: 'refusedNotice',
  type: 'notice',
  default: '',
};
