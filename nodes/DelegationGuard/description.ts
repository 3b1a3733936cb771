import type { INodeProperties } from 'n8n-workflow';

import { guard_defaults } from '../../schemas/tables/guard.json';
import { dataSchemaBoxes, language, schemaType } from '../shared/properties';

export const LIMITS = {
  maxAttemptsPerTopic: {
    mode: 'specialists',
    label: 'Max Attempts per Topic',
    least: 1,
    help: 'How many specialists may try one case. If the last also rejects it, it needs a person.',
  },
  maxDelegations: {
    mode: 'specialists',
    label: 'Max Delegations',
    least: 1,
    help: 'How many times specialists may run for one item, whatever the topics',
  },
  maxOutOfScope: {
    mode: 'specialists',
    label: 'Max Failures',
    least: 1,
    help: 'After this many rejections, errors and cut-off replies for one item, no specialist runs',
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
    help: 'A call that has given the same result this many times, with nothing new in between, is not run again',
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

const CONTRACTS = [
  {
    name: 'Optional',
    value: 'optional',
    description:
      'Any answer goes on whole. A specialist uses the contract only to decline, ask or escalate.',
  },
  {
    name: 'Required',
    value: 'required',
    description:
      'Specialists are asked for status, summary, data and missing. Any other reply is refused.',
  },
];

const nodeName: INodeProperties = {
  displayName: 'Name',
  name: 'name',
  type: 'string',
  default: '',
  placeholder: 'e.g. Billing',
  description:
    "The name of a node connected to this guard, or of one tool of an MCP node. To have it follow a rename, choose Expression and write $('Billing').",
};

/**
 * Shown under the node on the canvas, which is the one place where the editor runs a node's own
 * check as soon as the workflow changes. An MCP tool's name starts with its node's.
 */
export const subtitle = `={{ (() => {
  const isPlain = $parameter.mode === "plainTools";
  const rows = (isPlain ? $parameter.runOnce?.tool : $parameter.specialists?.specialist) ?? [];
  const exists = (name) => { try { $(name); return true; } catch (error) { return false; } };
  const starts = (name) => name.split("_").map((word, end, words) => words.slice(0, end + 1));
  const lost = rows.map((row) => String(row.name ?? "").trim()).find((name) =>
    !name.startsWith("=") && !starts(name).some((words) => exists(words.join(" ")) || exists(words.join("_"))));
  if (lost !== undefined) return lost ? "⚠ no node " + lost : "⚠ a row has no name";
  return isPlain ? "max calls: " + $parameter.maxCalls : "max delegations: " + $parameter.maxDelegations;
})() }}`;

const specialistFields: INodeProperties[] = [
  nodeName,
  {
    displayName: 'Contract',
    name: 'contract',
    type: 'options',
    default: 'guard',
    options: [{ name: 'As the Guard', value: 'guard' }, ...CONTRACTS],
    description: 'A specialist with a schema for its data always has Required',
  },
  schemaType,
  ...dataSchemaBoxes(),
  {
    displayName: 'Check Formats',
    name: 'formats',
    type: 'boolean',
    default: false,
    description: 'Whether to also check each format in the schema, such as date or email',
  },
  {
    displayName: 'Add Note to Task',
    name: 'note',
    type: 'boolean',
    default: true,
    description:
      'Whether to tell the specialist how to decline when its contract is optional. Turn it off if a small model writes worse with the note.',
  },
  {
    displayName: 'Required Arguments',
    name: 'requiredFields',
    type: 'string',
    default: '',
    placeholder: 'e.g. order_id',
    description:
      'Arguments with commas between them. If one is blank, the specialist does not run, and the agent is told to ask for it.',
  },
  {
    displayName: 'Must Call',
    name: 'mustCall',
    type: 'string',
    default: '',
    placeholder: 'e.g. Refund Charge',
    description:
      'Tools of this specialist, with commas between them. Unless each has succeeded, its resolved becomes needs_human.',
  },
  {
    displayName: 'Fields Without Proof',
    name: 'exemptFields',
    type: 'string',
    default: '',
    placeholder: 'e.g. draft_id',
    description:
      'Identifiers in its data that it may make up. Any other that the schema requires must come from its task, its prompt or a tool.',
  },
  {
    displayName: 'Task Argument',
    name: 'taskArgument',
    type: 'string',
    default: '',
    placeholder: 'e.g. brief',
    description:
      'The argument to which the guard adds its words about the contract. Leave it empty to have the guard decide.',
  },
];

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
        description: 'For agents and sub-workflows: ends their loops, and reports their failures',
      },
      {
        name: 'Plain Tools',
        value: 'plainTools',
        description: 'For any other tool: limits the calls, and changes no argument or result',
      },
    ],
  },
  {
    displayName: 'Contract',
    name: 'contract',
    type: 'options',
    default: 'optional',
    displayOptions: { show: { mode: ['specialists'] } },
    options: CONTRACTS,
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
        values: specialistFields,
      },
    ],
  },
  {
    displayName: 'Run Once',
    name: 'runOnce',
    type: 'fixedCollection',
    typeOptions: { multipleValues: true },
    placeholder: 'Add Tool',
    default: {},
    displayOptions: { show: { mode: ['plainTools'] } },
    description: 'Tools that must never run twice with the same arguments for one customer message',
    options: [
      { displayName: 'Tool', name: 'tool', values: [{ ...nodeName, placeholder: 'e.g. Refund' }] },
    ],
  },
];
