// Reads nodes on standard input, and prints what n8n would drop from them or refuse.
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');

const [folder, typesFile] = process.argv.slice(2);
const { NodeHelpers } = createRequire(`${folder}/`)('n8n-workflow');
const types = JSON.parse(readFileSync(typesFile, 'utf8'));

function* dropped(given, kept, path) {
  if (given === null || typeof given !== 'object') {
    if (given !== kept) yield `n8n drops ${path.join('.')}`;
    return;
  }
  for (const [key, value] of Object.entries(given)) {
    yield* dropped(value, kept?.[key], [...path, key]);
  }
}

function* faults(node) {
  const type = types.find(
    ({ name, version }) => name === node.type && [version].flat().includes(node.typeVersion),
  );
  if (!type) return yield 'unknown version';
  const given = structuredClone(node.parameters);
  const parameters = NodeHelpers.getNodeParameters(type.properties, given, true, false, node, type);
  yield* dropped(node.parameters, parameters, []);
  const issues = NodeHelpers.getNodeParametersIssues(type.properties, { ...node, parameters }, type);
  yield* Object.values(issues?.parameters ?? {}).flat();
  for (const property of type.properties) {
    const isFixed = property.type === 'options' && property.options && !property.typeOptions;
    if (!isFixed || !NodeHelpers.displayParameter(parameters, property, node, type)) continue;
    const isOffered = property.options.some(({ value }) => value === parameters[property.name]);
    if (!isOffered) yield `${property.name} is not an option`;
  }
  const taken = [...(type.credentials ?? []).map(({ name }) => name), parameters.genericAuthType];
  for (const kind of Object.keys(node.credentials ?? {})) {
    if (!taken.includes(kind)) yield `takes no ${kind}`;
  }
}

const nodes = JSON.parse(readFileSync(0, 'utf8'));
const found = nodes.flatMap((node) => [...faults(node)].map((fault) => `${node.name}: ${fault}`));
process.stdout.write(JSON.stringify([...new Set(found)]));
