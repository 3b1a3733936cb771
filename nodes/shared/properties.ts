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

export const refusedNotice: INodeProperties = {
  displayName:
    'In a sub-workflow, connect <b>Refused</b> to a last node, such as No Operation. n8n returns nothing to the caller from a loose second output.',
  name: 'refusedNotice',
  type: 'notice',
  default: '',
};
