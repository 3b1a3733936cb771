/** Works out from the canvas what an agent would do with a faulty reply. */

import { type INode, type ISupplyDataFunctions, NodeConnectionTypes } from 'n8n-workflow';

import { nodeNamed } from '../../shared/n8n/internals';
import { AI, CHECKING_TOOLS, ownType, pluggedInto } from '../../shared/n8n/kinds';
import type { Tolerance } from '../faults';

export function toleranceOf(context: ISupplyDataFunctions, agent: INode): Tolerance {
  const parsers = pluggedInto(context, agent.name, NodeConnectionTypes.AiOutputParser);
  const parser = nodeNamed(context, parsers.at(0)?.name ?? '');
  const hasStrictParser =
    parser?.type === `${AI}.outputParserStructured` && !parser.parameters.autoFix;
  const outcome = ownType(context, 'outcome');
  return {
    ofArguments({ isFutile, metadata }) {
      // A Delegation Guard tells the model itself.
      if (agent.typeVersion < 3) return isFutile ? 'reports' : 'fails';
      const type = nodeNamed(context, metadata?.sourceNodeName as string)?.type ?? '';
      return CHECKING_TOOLS.includes(type) ? 'reports' : 'ignores';
    },
    hasStrictParser,
    hasOutcome:
      hasStrictParser &&
      context.getChildNodes(agent.name).some(({ type, disabled }) => type === outcome && !disabled),
  };
}
