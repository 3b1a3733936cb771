/** The contract and the report that every node writes under `hardwall`. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export type Language = 'en' | 'es';
export type Status = 'resolved' | 'pending_info' | 'out_of_scope' | 'needs_human';

export type Violation = { path: string; keyword: string; message: string };
/** `text` is the prose that came with the reply. `replayed` is the guard's note on a replay. */
type Notes = { text?: string; replayed?: string };
export type Acceptance = Notes & { ok: true; repairs: string[] };
export type RefusalReport = Notes & {
  ok: false;
  reason: string;
  violations: Violation[];
  raw: string;
};
export type Report = Acceptance | RefusalReport;

export type ContractFields = {
  status: Status;
  summary: string;
  data: JsonObject;
  missing: string[];
};
export type Contract = ContractFields & { hardwall: Report };

export function checkLanguage(language: unknown): Language {
  if (language === 'en' || language === 'es') return language;
  throw new Error(`The language must be "en" or "es", but it is ${JSON.stringify(language)}.`);
}
