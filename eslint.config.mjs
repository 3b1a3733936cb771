import js from '@eslint/js';
import { n8nCommunityNodesPlugin } from '@n8n/eslint-plugin-community-nodes';
import nodesBase from 'eslint-plugin-n8n-nodes-base';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['dist', '.venv', 'python_helpers'] },
  {
    files: ['**/*.{ts,mts,mjs}'],
    extends: [js.configs.recommended, typescript.configs.recommended],
  },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ['package.json', 'nodes/**/*.{ts,json}'],
    extends: [n8nCommunityNodesPlugin.configs.recommended],
    plugins: { 'n8n-nodes-base': nodesBase },
    languageOptions: { parser: typescript.parser },
  },
  {
    files: ['nodes/**/*.ts'],
    rules: {
      ...nodesBase.configs.nodes.rules,
      'no-console': 'error',
      // These want the literal 'main', which node-connection-type-literal forbids. n8n's own
      // scanner turns them off too.
      'n8n-nodes-base/node-class-description-inputs-wrong-regular-node': 'off',
      'n8n-nodes-base/node-class-description-outputs-wrong': 'off',
    },
  },
  {
    files: ['package.json'],
    rules: {
      // `prepare` is the only script by which npm builds a package installed from a git URL. It
      // does not run on an install from a packed file or a registry.
      '@n8n/community-nodes/no-forbidden-lifecycle-scripts': 'off',
      // The project has no e-mail address and no web address.
      '@n8n/community-nodes/valid-author': 'off',
      '@n8n/community-nodes/require-homepage': 'off',
    },
  },
);
