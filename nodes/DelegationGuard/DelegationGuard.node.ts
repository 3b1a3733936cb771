import {
  type IExecuteFunctions,
  type INodeType,
  type INodeTypeDescription,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  type SupplyData,
} from 'n8n-workflow';

import { properties, subtitle } from './description';
import { say } from './messages';
import { keepItemsApart } from './n8n/batches';
import { rememberTools, serveEngine } from './n8n/engine';
import { showingErrors } from './n8n/errors';
import { inlineTurn } from './n8n/inline';
import { checkTries } from './n8n/memory';
import { shareMessage } from './n8n/message';
import { checkRows, readSettings } from './n8n/settings';
import { detachFromAgent, silenceSpecialists } from './n8n/streaming';
import { loadTools } from './n8n/tools';
import { wrapTool } from './n8n/wrapper';

async function supplyTools(context: ISupplyDataFunctions, itemIndex: number): Promise<SupplyData> {
  checkTries(context);
  const agentItem = keepItemsApart(context);
  const settings = readSettings(context);
  silenceSpecialists(context);
  const loaded = await loadTools(context, itemIndex);
  checkRows(
    context,
    settings,
    loaded.map(({ route }) => route),
  );
  rememberTools(context, loaded);

  const serve = inlineTurn(context, settings, agentItem);
  const { name } = context.getNode();
  const topic =
    settings.mode === 'specialists' ? say('topic_argument', settings.language) : undefined;
  const wrapping = { guard: name, serve, topic, detach: detachFromAgent(context) };
  const tools = loaded.map(({ tool, route }) => wrapTool(tool, route, wrapping));
  // Every agent flattens a list. "Execute step" and the approval nodes look for a toolkit.
  const response = Object.assign([...tools], { tools, getTools: () => tools });
  return { response, closeFunction: shareMessage(context, agentItem) };
}

export class DelegationGuard implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Delegation Guard',
    name: 'delegationGuard',
    icon: { light: 'file:delegationGuard.svg', dark: 'file:delegationGuard.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle,
    description: 'Stand between an agent and its specialists or tools, and end their loops',
    defaults: { name: 'Delegation Guard' },
    inputs: [{ type: NodeConnectionTypes.AiTool, displayName: 'Tools' }],
    outputs: [NodeConnectionTypes.AiTool],
    outputNames: ['Tool'],
    // It supplies tools already; n8n must not generate a tool version of it.
    usableAsTool: undefined,
    properties,
  };

  async supplyData(this: ISupplyDataFunctions, itemIndex: number): Promise<SupplyData> {
    return await showingErrors(this, () => supplyTools(this, itemIndex));
  }

  execute(this: IExecuteFunctions) {
    return Promise.resolve(serveEngine(this));
  }
}
