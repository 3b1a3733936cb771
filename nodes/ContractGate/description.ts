import type { INodeProperties } from 'n8n-workflow';

import contractSchema from '../../schemas/specialist-result.schema.json';
import { language, refusedNotice } from '../shared/properties';

const SCHEMA_EDITOR = { rows: 8 };
const BARE_CONTRACT = JSON.stringify(
  contractSchema,
  (key, value: unknown) =>
    ['$schema', 'title', 'description', 'hardwall'].includes(key) ? undefined : value,
  2,
);

export const properties: INodeProperties[] = [
  {
    displayName: 'Operation',
    name: 'operation',
    type: 'options',
    noDataExpression: true,
    default: 'normalize',
    options: [
      {
        name: 'Normalize',
        value: 'normalize',
        description: "Turn a specialist's reply into status, summary, data and missing",
        action: 'Normalize a reply into the contract',
      },
      {
        name: 'Extract',
        value: 'extract',
        description: 'Find the JSON in a reply, check it against a schema and put it in output',
        action: 'Extract a value that fits a schema',
      },
      {
        name: 'Validate',
        value: 'validate',
        description: 'Check an item against a schema and change nothing',
        action: 'Validate an item against a schema',
      },
    ],
  },
  {
    displayName: 'Input Field',
    name: 'field',
    type: 'string',
    default: '',
    placeholder: 'e.g. output',
    requiresDataPath: 'single',
    hint: 'Leave empty to take the whole item',
    description:
      'The name of the field to read, such as output or message.content. In a whole item, the reply of an agent or a model is found by itself.',
  },
  {
    displayName: 'Data Schema',
    name: 'dataSchema',
    type: 'json',
    default: '{}',
    typeOptions: { rows: 4 },
    displayOptions: { show: { operation: ['normalize'] } },
    hint: 'Leave as {} to allow any data',
    description: 'A JSON Schema that data must fit when the status is resolved',
  },
  {
    displayName: 'Schema',
    name: 'schema',
    type: 'json',
    default: '{\n  "type": "object"\n}',
    typeOptions: SCHEMA_EDITOR,
    displayOptions: { show: { operation: ['extract'] } },
    description: 'The JSON Schema (draft 2020-12 or 7) that the answer must fit',
  },
  {
    displayName: 'Schema',
    name: 'schema',
    type: 'json',
    default: `${BARE_CONTRACT}`,
    typeOptions: SCHEMA_EDITOR,
    displayOptions: { show: { operation: ['validate'] } },
    description: 'The JSON Schema (draft 2020-12 or 7) that a valid value fits',
  },
  {
    displayName: 'Include Other Input Fields',
    name: 'includeOtherFields',
    type: 'boolean',
    default: false,
    displayOptions: { show: { operation: ['normalize', 'extract'] } },
    description: "Whether to keep the item's other fields beside the result",
  },
  {
    displayName: 'Check Formats',
    name: 'formats',
    type: 'boolean',
    default: false,
    description: 'Whether to also check each format in the schema, such as date or email',
  },
  { ...language, displayOptions: { show: { operation: ['normalize'] } } },
  refusedNotice,
];
