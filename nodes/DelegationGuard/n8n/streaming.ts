/** Keeps specialists out of a streaming chat, where each would write its reply to the customer. */

import { type INodeParameters, type ISupplyDataFunctions, NodeConnectionTypes } from 'n8n-workflow';

import { isStreaming, nodeNamed } from '../../shared/n8n/internals';
import { AGENT_TOOL, MESSAGE_AGENT_TOOL, pluggedInto } from '../../shared/n8n/kinds';

/** The parameter that holds each kind of specialist's Enable Streaming. */
const SWITCH_GROUPS: Record<string, string> = {
  [AGENT_TOOL]: 'options',
  [MESSAGE_AGENT_TOOL]: 'advanced',
};

export function silenceSpecialists(context: ISupplyDataFunctions): void {
  if (!isStreaming(context)) return;
  for (const { name, type } of pluggedInto(
    context,
    context.getNode().name,
    NodeConnectionTypes.AiTool,
    -1,
  )) {
    const node = nodeNamed(context, name);
    const group = SWITCH_GROUPS[type];
    if (!group || !node) continue;
    const options = { ...(node.parameters[group] as INodeParameters), enableStreaming: false };
    node.parameters = { ...node.parameters, [group]: options };
  }
}

export type Detach = <Result>(job: () => Promise<Result>) => Promise<Result>;

/**
 * In a streaming chat, AI Agent 2 also sends the words of any model that LangChain finds running
 * under it, as in a sub-workflow. This starts each job from here, before the agent has begun.
 */
export function detachFromAgent(context: ISupplyDataFunctions): Detach | undefined {
  if (!isStreaming(context)) return undefined;
  const jobs: (() => void)[] = [];
  let wake = () => {};
  const startJobs = (): void => {
    void new Promise<void>((resolve) => (wake = resolve)).then(startJobs);
    for (const start of jobs.splice(0)) start();
  };
  startJobs();
  return (job) =>
    new Promise((resolve, reject) => {
      jobs.push(() => void job().then(resolve, reject));
      wake();
    });
}
