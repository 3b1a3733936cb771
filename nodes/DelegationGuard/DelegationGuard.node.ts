import {
  type IExecuteFunctions,
  type INodeType,
  type INodeTypeDescription,
  type ISupplyDataFunctions,
  NodeConnectionTypes,
  type SupplyData,
} from 'n8n-workflow';

import { properties } from './description';
import { say } from './messages';
import { rememberRoutes, serveEngine } from './n8n/engine';
import { inlineTurn } from './n8n/inline';
import { checkTries } from './n8n/memory';
import { checkSpecialists, readSettings } from './n8n/settings';
import { connectedNodes, loadTools } from './n8n/tools';
import { wrapTool } from './n8n/wrapper';

export class DelegationGuard implements INodeType {
  description: INodeTypeDescription = {
    displayName: 'Delegation Guard',
    name: 'delegationGuard',
    icon: { light: 'file:delegationGuard.svg', dark: 'file:delegationGuard.dark.svg' },
    group: ['transform'],
    version: 1,
    subtitle:
      '={{ $parameter.mode === "plainTools" ? "max calls: " + $parameter.maxCalls : "max delegations: " + $parameter.maxDelegations }}',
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
    checkTries(this);
    const settings = readSettings(this);
    const loaded = await loadTools(this, itemIndex);
    const routes = loaded.map(({ route }) => route);
    const nodeNames = connectedNodes(this).map(({ name }) => name);
    checkSpecialists(this, settings, routes, nodeNames);
    rememberRoutes(this, routes);

    const serve = inlineTurn(this, settings);
    const { name } = this.getNode();
    const topic =
      settings.mode === 'specialists' ? say('topic_argument', settings.language) : undefined;
    const tools = loaded.map(({ tool, route }) => wrapTool(tool, route, name, serve, topic));
    // Every agent flattens a list. "Execute step" and the approval nodes look for a toolkit.
    return { response: Object.assign([...tools], { tools, getTools: () => tools }) };
  }

  execute(this: IExecuteFunctions) {
    return Promise.resolve(serveEngine(this));
  }
}
