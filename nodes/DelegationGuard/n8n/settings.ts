/** Reads the guard's parameters. */

import { NodeConnectionTypes } from 'n8n-workflow';

import { guard_defaults } from '../../../schemas/tables/guard.json';
import { checkLanguage, type Language } from '../../shared/contract';
import { normalizer } from '../../shared/normalizer';
import { optionalNormalizer } from '../../shared/optional';
import {
  isOn,
  listOfNames,
  optionalSchema,
  unusable,
  wholeNumber,
  withSetting,
} from '../../shared/settings';
import { LIMITS, type LimitName } from '../description';
import type { Route } from '../route';
import type { Settings, Specialist } from '../settings';
import { checked, setupError } from '../../shared/n8n/errors';
import type { Context } from '../../shared/n8n/internals';
import { isSameTool } from '../../shared/proof';
import { pluggedInto } from '../../shared/n8n/kinds';

type Row = {
  name: string;
  contract?: unknown;
  schemaType?: unknown;
  dataSchema?: unknown;
  dataExample?: unknown;
  formats?: unknown;
  taskArgument?: string;
  note?: boolean;
  requiredFields?: unknown;
  mustCall?: unknown;
  exemptFields?: unknown;
};

/** Each mode's list of rows that name a tool. */
const LISTS = {
  specialists: { path: 'specialists.specialist', label: 'Specialist Settings' },
  plainTools: { path: 'runOnce.tool', label: 'Run Once' },
};

/** n8n rewrites `$('Billing')` in an expression when that node is renamed. */
const FOLLOWED_NAME = /^=?\$\((['"])(.*)\1\)$/s;

function nameIn(setting: string): string {
  return FOLLOWED_NAME.exec(setting)?.[2].replace(/\\(.)/g, '$1') ?? setting;
}

function rowsOf(context: Context, mode: Settings['mode']): Row[] {
  const read = (rawExpressions: boolean) =>
    context.getNodeParameter(LISTS[mode].path, 0, [], { rawExpressions }) as Partial<Row>[];
  // Starting n8n's expression engine costs more than all the rest of a delegation's checks.
  const written = read(true);
  const needsEngine = written
    .flatMap(Object.values<unknown>)
    .some(
      (value) => typeof value === 'string' && value.startsWith('=') && !FOLLOWED_NAME.test(value),
    );
  const rows = needsEngine ? read(false) : written;
  return rows.map((row) => ({ ...row, name: nameIn(String(row.name ?? '').trim()) }));
}

function rowFor(rows: Row[], { tool, node }: Route): Row | undefined {
  return rows.find(({ name }) => name === tool) ?? rows.find(({ name }) => name === node.trim());
}

function isRequired(contract: unknown): boolean {
  if (contract === 'optional' || contract === 'required') return contract === 'required';
  throw unusable('Contract', 'It must be Optional or Required.');
}

function specialistOf(row: Row, guardContract: unknown, language: Language): Specialist {
  const { name, contract = 'guard', schemaType, dataSchema: schema, dataExample: example } = row;
  const parameter = `Data ${schemaType === 'example' ? 'Example' : 'Schema'} of ${name}`;
  const dataSchema = withSetting(parameter, () => optionalSchema({ schemaType, schema, example }));
  const required =
    isRequired(contract === 'guard' ? guardContract : contract) || dataSchema !== undefined;
  const formats = isOn(`Check Formats of ${name}`, row.formats ?? false);
  const warnings: string[] = [];
  const warn = (warning: string) => warnings.push(`${parameter}: ${warning}`);
  return {
    required,
    dataSchema,
    mustCall: listOfNames(`Must Call of ${name}`, row.mustCall ?? ''),
    exempt: listOfNames(`Fields Without Proof of ${name}`, row.exemptFields ?? ''),
    taskArgument: row.taskArgument?.trim() || undefined,
    note: row.note,
    requiredFields: listOfNames(`Required Arguments of ${name}`, row.requiredFields ?? ''),
    read: required
      ? withSetting(parameter, () => normalizer({ dataSchema, language, formats, warn }))
      : optionalNormalizer({ language }),
    warnings,
  };
}

export function readSettings(context: Context): Settings {
  const read = (name: keyof typeof guard_defaults.value): unknown =>
    context.getNodeParameter(name, 0, guard_defaults.value[name]);
  const limitsOf = <Name extends LimitName>(...names: Name[]) =>
    Object.fromEntries(
      names.map((name) => [name, wholeNumber(LIMITS[name].label, read(name), LIMITS[name].least)]),
    ) as Record<Name, number>;

  return checked(context, (): Settings => {
    const language = withSetting('Language', () => checkLanguage(read('language')));
    const mode = read('mode');
    if (mode !== 'specialists' && mode !== 'plainTools')
      throw unusable('Mode', 'It must be Specialists or Plain Tools.');
    const rows = rowsOf(context, mode);
    if (mode === 'plainTools') {
      const limits = limitsOf('maxCalls', 'maxCallsPerTool', 'maxSameResults', 'maxRetries');
      return { mode, language, limits, runsOnce: (route) => rowFor(rows, route) !== undefined };
    }
    const limits = limitsOf('maxAttemptsPerTopic', 'maxDelegations', 'maxOutOfScope');
    const contract = read('contract');
    const known = new Map<Route, Specialist>();
    const specialist = (route: Route) => {
      const row = rowFor(rows, route) ?? { name: route.node };
      const found =
        known.get(route) ?? checked(context, () => specialistOf(row, contract, language));
      known.set(route, found);
      return found;
    };
    return { mode, language, limits, specialist };
  });
}

export function warningsFor(settings: Settings, route: Route): string[] {
  return settings.mode === 'specialists' ? settings.specialist(route).warnings : [];
}

/** Only an AI Agent Tool's own tools can be seen from here. An MCP node has tools of any name. */
function checkMustCall(context: Context, { isOnCanvas, node }: Route, mustCall: string[]): void {
  const tools = pluggedInto(context, node, NodeConnectionTypes.AiTool, -1);
  if (!isOnCanvas || tools.some(({ type }) => /mcp/i.test(type))) return;
  const unknown = mustCall.find((tool) => !tools.some(({ name }) => isSameTool(name, tool)));
  if (unknown === undefined) return;
  throw setupError(
    context,
    `Must Call in "${context.getNode().name}" names "${unknown}", which is not a tool of "${node}"`,
    `Its tools are: ${tools.map(({ name }) => name).join(', ') || 'none'}.`,
  );
}

/** A row that names nothing, as after a node is renamed, would lose its effect unnoticed. */
export function checkRows(context: Context, settings: Settings, routes: Route[]): void {
  const guard = context.getNode().name;
  const nodes = pluggedInto(context, guard).map(({ name }) => name.trim());
  const known = new Set([...nodes, ...routes.map(({ tool }) => tool)]);
  const { label } = LISTS[settings.mode];
  const advice = `Under ${label}, name one of: ${nodes.map((node) => `"${node}"`).join(', ')}.`;
  const named = new Set<string>();
  for (const { name } of rowsOf(context, settings.mode)) {
    if (!name)
      throw setupError(context, `"${guard}" has a row with no name under ${label}`, advice);
    if (!known.has(name)) {
      throw setupError(
        context,
        `"${guard}" has settings for "${name}", which is not connected to it`,
        advice,
      );
    }
    if (named.has(name)) {
      throw setupError(context, `"${guard}" has settings for "${name}" twice. Remove one`);
    }
    named.add(name);
  }
  if (settings.mode !== 'specialists') return;
  for (const route of routes) {
    const { taskArgument, mustCall, requiredFields } = settings.specialist(route);
    checkMustCall(context, route, mustCall);
    const { declared } = route;
    const unknown = declared && requiredFields?.find((name) => !declared.includes(name));
    if (unknown) {
      throw setupError(
        context,
        `The Required Argument "${unknown}" in "${guard}" is not an argument of "${route.tool}"`,
        `Its arguments are: ${declared.join(', ') || 'none'}.`,
      );
    }
    if (taskArgument && !route.texts.includes(taskArgument)) {
      throw setupError(
        context,
        `The Task Argument "${taskArgument}" in "${guard}" is not a text argument of "${route.tool}"`,
        `Its text arguments are: ${route.texts.join(', ') || 'none'}.`,
      );
    }
  }
}
