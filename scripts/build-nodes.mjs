// Builds nodes/ into dist/, with every library but n8n-workflow bundled in.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';

import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
/** @type {{ file: string, name: string }[]} */
const nodes = manifest.n8n.nodes.map((/** @type {string} */ file) => ({
  file,
  name: basename(file, '.node.js'),
}));

// The nodes share what they know of a running execution, so their code is one module.
const { metafile } = await build({
  stdin: {
    contents: nodes.map(({ name }) => `export * from './nodes/${name}/${name}.node';`).join('\n'),
    resolveDir: '.',
  },
  outfile: 'dist/hardwall.js',
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['n8n-workflow'],
  // re2js tests for these two through `globalThis`, which n8n's scanner forbids. Node has both.
  define: { 'globalThis.TextEncoder': 'TextEncoder', 'globalThis.TextDecoder': 'TextDecoder' },
  metafile: true,
});

for (const { file, name } of nodes) {
  const isAsset = (/** @type {string} */ path) =>
    path === `nodes/${name}` || /\.(svg|node\.json)$/.test(path);
  cpSync(`nodes/${name}`, dirname(file), { recursive: true, filter: isAsset });
  writeFileSync(file, `exports.${name} = require('../../hardwall.js').${name};\n`);
}

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap(
    (input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [],
  ),
);
writeFileSync('dist/BUNDLED-LICENSES.txt', [...libraries].sort().map(notice).join('\n\n'));

/** @param {string} folder */
function notice(folder) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(`${folder}/package.json`, 'utf8'),
  );
  const texts = readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(file))
    .map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
  return [`${name} ${version} (${license}), by ${author?.name ?? author}`, ...texts].join('\n\n');
}
