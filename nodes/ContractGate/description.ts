import type { INodeProperties } from 'n8n-workflow';

import contractSchema from '../../schemas/specialist-result.schema.json';
import {
  dataSchemaBoxes,
  language,
  refusedNotice,
  schemaBox,
  schemaType,
} from '../shared/properties';

const EDITOR_ROWS = 8;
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
        description: 'Check an item as it is against a schema. It does not read a reply.',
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
      'The name of the field to read, such as output or message.content. In a whole item, Normalize and Extract find the reply of an agent or a model. Validate does not.',
  },
  schemaType,
  ...dataSchemaBoxes({ operation: ['normalize'] }),
  schemaBox(
    'schema',
    {
      displayName: 'Schema',
      name: 'schema',
      default: '{\n  "type": "object"\n}',
      description: 'The JSON Schema (draft 2020-12 or 7) that the answer must fit',
    },
    { operation: ['extract'] },
    EDITOR_ROWS,
  ),
  schemaBox(
    'schema',
    {
      displayName: 'Schema',
      name: 'schema',
      default: BARE_CONTRACT,
      description: 'The JSON Schema (draft 2020-12 or 7) that a valid value fits',
    },
    { operation: ['validate'] },
    EDITOR_ROWS,
  ),
  schemaBox(
    'example',
    {
      displayName: 'Example',
      name: 'example',
      default: '{\n  "city": "Lima"\n}',
      hint: 'Each field is required, and must have the same type. Other fields are allowed.',
      description: 'An object or a list that looks like a valid value',
    },
    { operation: ['extract', 'validate'] },
    EDITOR_ROWS,
  ),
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
