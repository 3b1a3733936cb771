import type { INodeProperties } from 'n8n-workflow';

import { language, refusedNotice } from '../shared/properties';

export const properties: INodeProperties[] = [
  {
    displayName:
      'Reads the fields <b>task</b> and <b>attempt</b>. Your workflow must supply the attempt, since a model can send 1 every time. To have attempts counted for you, use the Delegation Guard.',
    name: 'attemptNotice',
    type: 'notice',
    default: '',
  },
  {
    displayName: 'Max Attempts',
    name: 'maxAttempts',
    type: 'number',
    default: 2,
    typeOptions: { minValue: 1, numberPrecision: 0 },
    description: 'The last attempt that gets through. A later one is refused as needs_human.',
  },
  {
    displayName: 'Required Fields',
    name: 'requiredFields',
    type: 'string',
    default: '',
    placeholder: 'e.g. order_id, email',
    description:
      'The fields that the specialist needs beside the task, separated by commas. A task without one is refused as pending_info.',
  },
  language,
  refusedNotice,
];
