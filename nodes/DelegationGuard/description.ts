import type { INodeProperties } from 'n8n-workflow';

import { guard_defaults } from '../../schemas/tables/guard.json';
import { language } from '../shared/properties';

export const LIMITS = {
  maxAttemptsPerTopic: {
    mode: 'specialists',
    label: 'Max Attempts per Topic',
    least: 1,
    help: 'How many specialists may try one topic. If the last also rejects it, it needs a person.',
  },
  maxDelegations: {
    mode: 'specialists',
    label: 'Max Delegations',
    least: 1,
    help: 'How many times specialists may run for one item, whatever the topics',
  },
  maxOutOfScope: {
    mode: 'specialists',
    label: 'Max Out-of-Scope Results',
    least: 1,
    help: 'After this many rejections for one item, whatever the topics, no specialist runs',
  },
  maxCalls: {
    mode: 'plainTools',
    label: 'Max Calls',
    least: 1,
    help: 'How many times the tools together may run for one item',
  },
  maxCallsPerTool: {
    mode: 'plainTools',
    label: 'Max Calls per Tool',
    least: 1,
    help: 'How many times each tool may run for one item',
  },
  maxSameResults: {
    mode: 'plainTools',
    label: 'Max Same Results',
    least: 1,
    help: 'A call that has given the same result this many times is not run again',
  },
  maxRetries: {
    mode: 'plainTools',
    label: 'Max Retries',
    least: 0,
    help: 'How many times the agent may repeat a call that failed',
  },
} as const;

export type LimitName = keyof typeof LIMITS;

function limit(name: LimitName): INodeProperties {
  const { mode, label, least, help } = LIMITS[name];
  const initial = guard_defaults.value[name];
  return {
    displayName: label,
    name,
    type: 'number',
    default: initial,
    typeOptions: { minValue: least, numberPrecision: 0 },
    displayOptions: { show: { mode: [mode] } },
    description: help,
  };
}

export const properties: INodeProperties[] = [
  {
    displayName: 'Mode',
    name: 'mode',
    type: 'options',
    noDataExpression: true,
    default: 'specialists',
    options: [
      {
        name: 'Specialists',
        value: 'specialists',
        description: 'For agents and sub-workflows: ends loops, and makes each reply a contract',
      },
      {
        name: 'Plain Tools',
        value: 'plainTools',
        description: 'For any other tool: limits the calls, and changes no argument or result',
      },
    ],
  },
  ...(Object.keys(LIMITS) as LimitName[]).map(limit),
  { ...language, description: 'The language of the refusals, and of what is added to a task' },
  {
    displayName: 'Specialist Settings',
    name: 'specialists',
    type: 'fixedCollection',
    typeOptions: { multipleValues: true },
    placeholder: 'Add Specialist',
    default: {},
    displayOptions: { show: { mode: ['specialists'] } },
    options: [
      {
        displayName: 'Specialist',
        name: 'specialist',
        values: [
          {
            displayName: 'Name',
            name: 'name',
            type: 'string',
            default: '',
            placeholder: 'e.g. Billing',
            description:
              'The name of a node connected to this guard, or of one tool of an MCP node',
          },
          {
            displayName: 'Data Schema',
            name: 'dataSchema',
            type: 'json',
            default: '',
            description:
              'A JSON Schema that the data of a resolved reply must fit. The specialist is shown it.',
          },
          {
            displayName: 'Task Argument',
            name: 'taskArgument',
            type: 'string',
            default: '',
            placeholder: 'e.g. brief',
            description:
              "The argument to which the contract's instructions are added. Leave it empty to have the guard find it.",
          },
        ],
      },
    ],
  },
];
