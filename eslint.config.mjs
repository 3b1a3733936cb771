import js from '@eslint/js';
import { n8nCommunityNodesPlugin } from '@n8n/eslint-plugin-community-nodes';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

// The rules of eslint-plugin-n8n-nodes-base run inside n8n's scanner: see tests/scanner/.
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
    rules: { 'no-console': 'error' },
    languageOptions: { parser: typescript.parser },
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
