/** A real one calls an outside host, so its node and its item are written from n8n's source. */

import type { INodeParameters, ISupplyDataFunctions } from 'n8n-workflow';
import { expect, it } from 'vitest';

import { observe } from '../../nodes/DelegationGuard/n8n/observing';
import { silenceSpecialists } from '../../nodes/DelegationGuard/n8n/streaming';
import { loadTools } from '../../nodes/DelegationGuard/n8n/tools';
import { readReply } from '../../nodes/DelegationGuard/reply';
import { argumentToBrief, blankTask } from '../../nodes/DelegationGuard/task';
import { optionalNormalizer } from '../../nodes/shared/optional';

const DONE = { status: 'resolved', summary: 'Refund RF-7 is issued.', data: {}, missing: [] };
const SPECIALIST = {
  required: false,
  read: optionalNormalizer(),
  warnings: [],
  mustCall: [],
  exempt: [],
};

async function behindGuard(settings: INodeParameters = {}) {
  const parameters: INodeParameters = { message: "={{ $fromAI('Message') }}", ...settings };
  const node = { name: 'Billing', type: 'n8n-nodes-base.messageAnAgentTool', parameters };
  const schema = { properties: { Message: { type: 'string' } } };
  const context = {
    getNode: () => ({ name: 'Guard', type: 'n8n-nodes-hardwall.delegationGuard' }),
    getParentNodes: (name: string) => (name === 'Guard' ? [node] : []),
    getInputConnectionData: () => Promise.resolve([{ name: 'Billing', schema, _call() {} }]),
    getExecutionId: () => '1',
    workflow: { getNode: () => node },
    additionalData: { streamingEnabled: true },
    runExecutionData: { resultData: { runData: {} } },
  } as unknown as ISupplyDataFunctions;
  const [{ route }] = await loadTools(context, 0);
  return { context, node, route };
}

it('takes the message for the task', async () => {
  const { route } = await behindGuard();
  expect(argumentToBrief(route, SPECIALIST, { Message: 'Refund ML-7.' })).toBe('Message');
  expect(blankTask(route, SPECIALIST, { Message: ' ' })).toBe('Message');
});

it('adds nothing to the task of an agent that has an output format', async () => {
  const { route } = await behindGuard({ useStructuredOutput: true });
  expect(argumentToBrief(route, SPECIALIST, { Message: 'Refund ML-7.' })).toBeNull();
});

it('keeps it out of a streaming chat', async () => {
  const { context, node } = await behindGuard({ advanced: { invokeMode: 'perItem' } });
  silenceSpecialists(context);
  expect(node.parameters.advanced).toEqual({ invokeMode: 'perItem', enableStreaming: false });
});

it.each([
  ['stop', { contract: { status: 'resolved' }, proof: 'not checked' }],
  ['length', { contract: { status: 'needs_human', hardwall: { reason: 'truncated' } } }],
  ['max-iterations', { contract: { hardwall: { reason: 'max_iterations' } } }],
])('reads the ending %s as items and as text', async (finishReason, expected) => {
  const { context, route } = await behindGuard();
  const items = [{ text: '', structuredOutput: DONE, usage: null, toolCalls: [], finishReason }];
  for (const value of [items, JSON.stringify(items)]) {
    const seen = () => observe(context, route, { toolRun: 0, marks: {} }, value);
    const about = { tool: 'Billing', task: 'Refund ML-7.', language: 'en' } as const;
    const reply = readReply({ value, failed: false, observe: seen }, SPECIALIST, about);
    expect(reply).toMatchObject(expected);
  }
});
