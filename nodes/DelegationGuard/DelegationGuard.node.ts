import {
  type IExecuteFunctions,
  type INodeType,
  type INodeTypeDescription,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  type SupplyData,
} from 'n8n-workflow';

import { agentOf } from '../shared/n8n/agents';
import { keepItemsApart, turnToNextItem } from '../shared/n8n/batches';
import { showingErrors } from '../shared/n8n/errors';
import { AGENT } from '../shared/n8n/kinds';
import type { PlannedCall } from '../shared/n8n/tools';
import { beginWork, endWork, shareExecution } from '../shared/n8n/work';
import { properties, subtitle } from './description';
import { say } from './messages';
import { rememberTools, serveEngine } from './n8n/engine';
import { inlineTurn } from './n8n/inline';
import { checkTries, engineTurnOf } from './n8n/memory';
import { checkRows, readSettings } from './n8n/settings';
import { renewalOf } from './n8n/sharing';
import { detachFromAgent, silenceSpecialists } from './n8n/streaming';
import { loadTools } from './n8n/tools';
import { wrapTool } from './n8n/wrapper';
import { isFutile } from './referees';
import { otherCallsAmong, type Route } from './route';

async function supplyTools(context: ISupplyDataFunctions, itemIndex: number): Promise<SupplyData> {
  const agent = agentOf(context);
  checkTries(context);
  keepItemsApart(context, agent);
  const agentItem = turnToNextItem(context, agent);
  const settings = readSettings(context);
  silenceSpecialists(context);
  const loaded = await loadTools(context, itemIndex);
  const routes = loaded.map(({ route }) => route);
  checkRows(context, settings, routes);
  rememberTools(context, loaded);
  shareExecution(context);

  const inline = inlineTurn(context, settings, agentItem, renewalOf(context, itemIndex, loaded));
  const wrapping = {
    guard: context.getNode().name,
    serve: inline.serve,
    topic: settings.mode === 'specialists' ? say('topic_argument', settings.language) : undefined,
    detach: detachFromAgent(context),
    isFutile: (route: Route, { args, itemIndex, earlierTools }: PlannedCall) => {
      const turn = inline.turn() ?? engineTurnOf(context, itemIndex);
      const otherCalls = otherCallsAmong(earlierTools, routes);
      return isFutile(settings, turn, route, { args, otherCalls });
    },
  };
  const tools = loaded.map(({ tool, route }) => wrapTool(tool, route, wrapping));
  // Every agent flattens a list. "Execute step" and the approval nodes look for a toolkit.
  const response = Object.assign([...tools], { tools, getTools: () => tools });
  if (agent?.type !== AGENT || agent.typeVersion >= 3) return { response };
  beginWork(context, agentItem);
  return { response, closeFunction: () => endWork(context) };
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
    return await showingErrors(this, NodeConnectionTypes.AiTool, () =>
      supplyTools(this, itemIndex),
    );
  }

  execute(this: IExecuteFunctions) {
    return Promise.resolve(serveEngine(this));
  }
}
