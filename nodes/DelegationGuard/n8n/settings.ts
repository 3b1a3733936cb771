/** Reads the guard's parameters. */

import {
  type IExecuteFunctions,
  type ISupplyDataFunctions,
  NodeOperationError,
} from 'n8n-workflow';

import { guard_defaults } from '../../../schemas/tables/guard.json';
import { checkLanguage, type Language } from '../../shared/contract';
import { normalizer } from '../../shared/normalizer';
import { parsedSchema, unusable, wholeNumber, withSetting } from '../../shared/settings';
import { LIMITS, type LimitName } from '../description';
import type { Settings, Specialist } from '../referee';
import type { Route } from '../route';

type Context = IExecuteFunctions | ISupplyDataFunctions;
type Row = { name: string; dataSchema?: unknown; taskArgument?: string };

/** Without `functionality`, n8n would show "Error in sub-node" in place of the message. */
export function setupError(context: Context, message: string, description?: string) {
  const options = { description, functionality: 'configuration-node' } as const;
  return new NodeOperationError(context.getNode(), message, options);
}

function checked<Result>(context: Context, read: () => Result): Result {
  let cause;
  try {
    return read();
  } catch (error) {
    cause = error as Error;
  }
  throw setupError(context, `${context.getNode().name}: ${cause.message}`);
}

function rowsOf(context: Context): Row[] {
  const rows = context.getNodeParameter('specialists.specialist', 0, []) as Row[];
  return rows.map((row) => ({ ...row, name: String(row.name).trim() }));
}

function specialistOf(row: Row | undefined, language: Language): Specialist {
  return withSetting(`Data Schema of ${row?.name}`, () => {
    const dataSchema = parsedSchema(row?.dataSchema) ?? undefined;
    const taskArgument = row?.taskArgument?.trim() || undefined;
    return { dataSchema, taskArgument, normalize: normalizer({ dataSchema, language }) };
  });
}

export function readSettings(context: Context): Settings {
  const read = (name: keyof typeof guard_defaults.value): unknown =>
    context.getNodeParameter(name, 0, guard_defaults.value[name]);
  const limitsOf = <Name extends LimitName>(...names: Name[]) =>
    Object.fromEntries(
      names.map((name) => [name, wholeNumber(LIMITS[name].label, read(name), LIMITS[name].least)]),
    ) as Record<Name, number>;

  return checked(context, () => {
    const language = withSetting('Language', () => checkLanguage(read('language')));
    const mode = read('mode');
    if (mode === 'plainTools') {
      const limits = limitsOf('maxCalls', 'maxCallsPerTool', 'maxSameResults', 'maxRetries');
      return { mode, language, limits };
    }
    if (mode !== 'specialists') throw unusable('Mode', 'It must be Specialists or Plain Tools.');
    const limits = limitsOf('maxAttemptsPerTopic', 'maxDelegations', 'maxOutOfScope');
    const rows = rowsOf(context);
    const specialist = ({ tool, node }: Route) => {
      const row = rows.find(({ name }) => name === tool) ?? rows.find(({ name }) => name === node);
      return checked(context, () => specialistOf(row, language));
    };
    return { mode, language, limits, specialist };
  });
}

/** A row that names nothing, as after a node is renamed, would drop its schema unnoticed. */
export function checkSpecialists(
  context: Context,
  settings: Settings,
  routes: Route[],
  nodeNames: string[],
): void {
  if (settings.mode !== 'specialists') return;
  const guard = context.getNode().name;
  const known = new Set([...nodeNames, ...routes.map(({ tool }) => tool)]);
  const named = new Set<string>();
  for (const { name } of rowsOf(context)) {
    if (!known.has(name)) {
      const choices = nodeNames.map((node) => `"${node}"`).join(', ');
      const message = `"${guard}" has settings for "${name}", which is not connected to it`;
      throw setupError(context, message, `Under Specialist Settings, name one of: ${choices}.`);
    }
    if (named.has(name)) {
      throw setupError(context, `"${guard}" has settings for "${name}" twice. Remove one`);
    }
    named.add(name);
  }
  for (const route of routes) {
    const { taskArgument } = settings.specialist(route);
    if (taskArgument && !route.texts.includes(taskArgument)) {
      throw setupError(
        context,
        `The Task Argument "${taskArgument}" in "${guard}" is not a text argument of "${route.tool}"`,
        `Its text arguments are: ${route.texts.join(', ') || 'none'}.`,
      );
    }
  }
}
