import { describe, expect, it } from 'vitest';

import { optionalNormalizer, textFault } from '../../nodes/shared/optional';

const read = optionalNormalizer({ language: 'en' });
const json = (value: unknown) => JSON.stringify(value);
const fenced = (text: string, language = 'json') => `\`\`\`${language}\n${text}\n\`\`\``;

const DONE = { status: 'resolved', summary: 'The post is live.', data: { id: 7 }, missing: [] };
const NOT_MINE = { status: 'out_of_scope', summary: 'This is legal work.', data: {}, missing: [] };
const PARAGRAPH = 'Small teams ship faster when each release is boring and easy to undo. '.repeat(
  7,
);
const completion = (message: object, finish_reason = 'stop') => ({
  choices: [{ message: { role: 'assistant', ...message }, finish_reason }],
});
const nested = (levels: number): unknown => (levels ? { child: nested(levels - 1) } : 'leaf');

const OWN_JSON: Record<string, unknown> = {
  'a status and a summary': { status: 'success', summary: 'Three leads were scored.' },
  'a status, a summary and data': { status: 'ok', summary: 'Scored.', data: { leads: 3 } },
  'a failed check': { status: 'failed', summary: 'Two tests fail.', errors: ['login', 'cart'] },
  'a ticket that is resolved': { id: 'T-9', status: 'Resolved', summary: 'Double charge' },
  'only a resolved status': { status: 'resolved' },
  'a null error': { rows: [1, 2], error: null },
  'an error among findings': { file: 'app.py', line: 4, error: 'x is not defined' },
  'a name and arguments': { name: 'Remote work', arguments: ['saves time', 'costs focus'] },
  'a described function': { name: 'add', arguments: { a: 'int' }, description: 'Adds.' },
  'a type': { type: 'function_call', count: 12 },
  'a finish reason': { title: 'Race report', finish_reason: 'injury' },
  'a tool': { tool: 'Figma', price: 12 },
  'a refusal': { claim: 'C-4', refusal: 'The policy had lapsed.' },
  'no success': { success: false, reason: 'The lead has no budget.' },
  'a role': { role: 'user', name: 'Ana' },
  'missing skills': { score: 6, summary: 'A fair fit.', missing: ['SQL'] },
  'an email': { subject: 'Hello', body: 'Error: we sent the wrong link [sorry' },
  'a contract among its fields': { title: 'Sample', content: json(DONE) },
  'reasoning beside a label': { reasoning: 'It asks for a price.', label: 'sales' },
  'a JSON Schema': { type: 'object', properties: { status: { type: 'string' }, summary: {} } },
  'an empty list': [],
  'a list of posts': [{ text: 'First post' }, { text: 'Second post' }],
  'a quiz': { choices: [{ text: 'Lima' }, { text: 'Quito' }], answer: '' },
  zero: 0,
  false: false,
};

const ANSWERS: Record<string, unknown> = {
  prose: 'Your order left the warehouse on Tuesday.',
  'prose that declines': "I can't find that order. Could you check the number?",
  Spanish: 'No pude encontrar el pedido. ¿Me das el número?',
  Markdown: `# Launch plan\n\n- [ ] Draft [the brief](https://example.com) [1]\n\n${PARAGRAPH}`,
  HTML: '<!DOCTYPE html><html><style>p { color: red }</style><p>Hi {{name}}</p></html>',
  code: fenced('def run(job):\n    return {"status": job.state, "summary": job.log', 'python'),
  'code that returns the contract': fenced(`function done() {\n  return ${json(DONE)};\n}`, 'js'),
  'a quoted contract': `The agent sent ${json(NOT_MINE)} and stopped.`,
  'a contract that is disowned': `I cannot return ${json(DONE)} because the upload failed.`,
  'an article with a sample of the contract': `${PARAGRAPH}\n${fenced(json(NOT_MINE))}\n${PARAGRAPH}`,
  'a contract with words of failure': `${json(DONE)}\nI could not add the image.`,
  SQL: "SELECT status, summary FROM tickets WHERE status = 'resolved';",
  'an answer in tags': '<analysis>Sales rose by 4%.</analysis>',
  'a plan in tags': '<plan>\n1. Research\n2. Write\n</plan>',
  'reasoning, then prose': '<think>Keep it short.</think>\nThe launch is on Friday.',
  'a mention of a reasoning tag': 'Some models open with a <think> tag.',
  'an article that opens with Error': `Error: the word that users dread\n\n${PARAGRAPH}`,
  'an explained error': 'Error: ENOENT means that the file is not there.',
  'an article on an n8n message': `Agent stopped due to max iterations: a guide\n\n${PARAGRAPH}`,
  'advice on an n8n message': 'If you see "Problem in node", open the execution.',
  'an article on tool calls': `${PARAGRAPH}\n\n<tool_call>{"name": "a"}</tool_call>`,
  'a sample of a tool call': `Qwen writes this:\n${fenced('<tool_call>{}</tool_call>', 'xml')}`,
  'a lab note': 'Observation: the sample turned blue.\nConclusion: it holds starch.',
  'a file named like a call': 'functions.php is the file to edit.',
  'a work order': 'Action: call the supplier\nInput: the figures',
  'a link to tools': '[Tools we like](https://example.com) is updated.',
  'a call to action': 'Calling all makers! Use the code SPRING_25.',
  'an article that quotes JSON': `${PARAGRAPH}\n${fenced('{"error": "not found"}')}\n${PARAGRAPH}`,
  'own JSON, cut': '{"title": "Ten tips", "status": "draft", "body": "First,',
  'own JSON, broken': '{"status": "approved", "summary": "Fine", "score": 08}',
  'an error that the specialist wrote': '{"error": "No flights on that day."}',
  'an empty object that the specialist wrote': '{}',
  "an output parser's item": { output: { status: 'done', summary: 'Posted.' } },
  'an item with other fields': { output: 'Posted.', error: null, chatId: 4 },
  'a contract beside other fields': { output: json(DONE), url: 'https://example.com/7' },
  'several items': [{ name: 'Ana' }, { name: 'Bo', error: 'no email' }],
  'several contracts': [DONE, NOT_MINE],
  'several items, as text': json([DONE, NOT_MINE]),
  "a provider's prose": completion({ content: 'It ships on Friday.' }),
  "a provider's own broken JSON": completion({ content: '{"a": [1,' }),
  'a very large text': 'word '.repeat(1_200_000),
  'a very deep value': nested(300),
  'a very deep text': json(nested(300)),
};

const FAULTS: Array<[string, unknown]> = [
  ['empty', ''],
  ['empty', ' \n'],
  ['empty', null],
  ['empty', undefined],
  ['empty', {}],
  ['empty', { output: '', intermediateSteps: [] }],
  ['empty', completion({ content: null })],
  ['reasoning_only', '<think>The user wants a post.</think>\n'],
  ['reasoning_only', '<think>The user wants a'],
  ['reasoning_only', completion({ content: '', reasoning_content: 'Hmm.' })],
  ['max_iterations', 'Agent stopped due to max iterations.'],
  ['max_iterations', { error: 'Max iterations (10) reached.' }],
  ['agent_error', { error: { message: 'Rate limit' } }],
  ['agent_error', 'There was an error: "The service is down"'],
  ['agent_error', "Model output doesn't fit required format"],
  ['agent_error', 'The workflow did not return a response'],
  ['truncated', completion({ content: 'The first of ten' }, 'length')],
  ['declined', completion({ content: null, refusal: 'No.' })],
  ['tool_call', '<tool_call>{"name": "search", "arguments": {"q": "tea"}}</tool_call>'],
  ['tool_call', 'I will look.\n<function=search>{"q": "tea"}</function>'],
  ['tool_call', '{"name": "Web_Search", "parameters": {"q": "tea"}}'],
  ['tool_call', 'Calling Web_Search with input: {"q": "tea"}'],
  ['tool_call', '[Used tools: Tool: Search, Input: {}, Result: []]'],
  ['tool_call', 'Thought: I must look.\nAction: search\nAction Input: tea'],
  ['truncated', '{"status": "resolved", "summary": "The post is'],
  ['truncated', 'Sorry.\n```json\n{"status": "out_of_scope", "summ'],
  ['no_summary', '{"status": "needs_human"}'],
  ['unknown_status', { ...DONE, status: 'success' }],
  ['resolved_with_missing', json({ ...DONE, missing: ['title'] })],
  ['contradicted', json({ ...DONE, success: false })],
  ['conflicting', `${json(DONE)}\n${json(NOT_MINE)}`],
];

describe("an answer in the specialist's own style is left alone", () => {
  it.each(Object.entries(ANSWERS))('%s', (_, reply) => {
    expect(read(reply)).toBeNull();
  });

  it.each(Object.entries(OWN_JSON))('JSON with %s', (_, value) => {
    const forms = [value, json(value), fenced(json(value)), `Here it is:\n${json(value)}`];
    expect(forms.map(read)).toEqual(forms.map(() => null));
  });
});

describe('the contract is read', () => {
  it.each([DONE, NOT_MINE])('$status', (contract) => {
    const forms = [contract, json(contract), `Here it is:\n${fenced(json(contract))}`];
    for (const form of [...forms, { output: json(contract), intermediateSteps: [] }])
      expect(read(form)).toMatchObject({ ...contract, hardwall: { ok: true } });
  });

  it('keeps the article that comes before it', () => {
    const text = `# Releases\n\n${PARAGRAPH}\n${fenced('{"error": "x", ...}')}`;
    expect(read(`${text}\n\n${json(DONE)}`)).toMatchObject({ ...DONE, hardwall: { text } });
  });

  it.each([DONE, NOT_MINE])('refuses $status wherever it is cut', (contract) => {
    const text = json(contract);
    const cuts = [...text.slice(3)].map((_, index) => text.slice(0, index + 2));
    expect(cuts.filter((cut) => read(cut)?.hardwall.ok !== false)).toEqual([]);
  });

  it('keeps a refusal by an earlier node', () => {
    const refusal = read('');
    expect(read(refusal)).toEqual(refusal);
  });
});

describe('evidence of a fault is refused', () => {
  it.each(FAULTS)('%s: %j', (reason, reply) => {
    expect(read(reply)).toMatchObject({ status: 'needs_human', hardwall: { ok: false, reason } });
  });

  it('in the language that is set', () => {
    expect(optionalNormalizer({ language: 'es' })('')?.summary).toContain('no devolvió nada');
  });
});

it('everyday words are a call if they name a tool that the agent has', () => {
  const text = 'Action: Billing\nInput: order 7';
  expect([textFault(text), textFault(text, ['Billing'])]).toEqual(['', 'tool_call']);
});
