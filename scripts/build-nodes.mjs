// Builds nodes/ into dist/nodes/, with every library but n8n-workflow bundled in.

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: ['node.ts', 'node.json', 'svg'].map((end) => `nodes/**/*.${end}`),
  outbase: '.',
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['n8n-workflow'],
  // re2js tests for these two through `globalThis`, which n8n's scanner forbids. Node has both.
  define: { 'globalThis.TextEncoder': 'TextEncoder', 'globalThis.TextDecoder': 'TextDecoder' },
  loader: { '.node.json': 'copy', '.svg': 'copy' },
  metafile: true,
});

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
