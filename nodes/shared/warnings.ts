/** Shows warnings above a node's output. */

import type { IExecuteFunctions } from 'n8n-workflow';

/** n8n draws a hint as HTML, and a warning may quote a schema. */
export function showWarnings(
  context: Pick<IExecuteFunctions, 'addExecutionHints'>,
  warnings: Iterable<string>,
): void {
  for (const warning of new Set(warnings)) {
    const message = warning.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    context.addExecutionHints({ message, type: 'warning', location: 'outputPane' });
  }
}
