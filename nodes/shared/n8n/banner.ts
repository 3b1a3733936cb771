import type { NodeExecutionHint } from 'n8n-workflow';

/** A line of text over a run in the editor, which would render it as HTML and Markdown. */
export function banner(text: string, type: 'info' | 'warning'): NodeExecutionHint {
  const message = text.replace(/[&<>*`[\]\\]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return { message, type, location: 'outputPane' };
}
