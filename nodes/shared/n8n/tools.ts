/** What the guards use of a LangChain tool, and what one guard can ask the other through it. */

import type { JsonObject } from '../contract';

/** What the guards use of Zod 3. Bundling a second Zod would fail n8n's `instanceof` checks. */
export type Zod = {
  _def: {
    typeName: string;
    innerType?: Zod;
    schema?: Zod;
    effect?: { type: string };
    catchall?: Zod;
    unknownKeys?: string;
    checks?: { kind: string; value?: number }[];
    /** The member of a list, the choices of a union or an enum, and a literal's value. */
    type?: Zod;
    options?: Zod[];
    values?: string[];
    value?: unknown;
    minLength?: { value: number } | null;
  };
  shape?: Record<string, Zod>;
  extend(shape: Record<string, unknown>): Zod;
  safeParse(value: unknown): { error?: { issues: { path: unknown[]; message: string }[] } };
};
export type JsonSchema = { _def?: undefined; properties?: Record<string, JsonObject> };

/** `earlierTools` are the tools that the agent has called for this item so far. */
export type PlannedCall = { args: JsonObject; itemIndex: number; earlierTools: string[] };

export type Tool = {
  name: string;
  description?: string;
  schema: Zod | JsonSchema;
  metadata?: Record<string, unknown>;
  call(input: unknown, ...options: unknown[]): Promise<unknown>;
  _call(input: unknown, ...callbacks: unknown[]): Promise<unknown>;
  /** On a tool behind a Delegation Guard: whether the call would only meet another final refusal. */
  isFutile?: (call: PlannedCall) => boolean;
};

/** Why a tool's schema rejects these arguments, if it does. With `onlyAbsent`, a wrong type is no reason. */
export function faultIn({ schema }: Tool, args: unknown, onlyAbsent = false): string | undefined {
  const issues = (schema._def && schema.safeParse(args).error?.issues) ?? [];
  const found = issues.filter(({ message }) => !onlyAbsent || message === 'Required');
  return (
    found.map(({ path, message }) => `"${path.join('.')}": ${message}`).join('; ') || undefined
  );
}
