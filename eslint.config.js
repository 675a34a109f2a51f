import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const pure = ['text', 'kube', 'windows', 'images', 'policy'];
/** The work of the commands, apart from their flags and output. */
const jobs = ['audit', 'check', 'explain', 'fix', 'pin', 'plan', 'probe', 'publish', 'self-test'];

// Each folder of src/ may import only the folders listed for it.
const layers = {
  text: [],
  kube: ['text'],
  windows: ['text', 'kube'],
  images: ['text', 'kube', 'windows'],
  policy: ['text', 'kube', 'windows', 'images'],
  manifests: ['text', 'kube', 'policy'],
  config: ['text', 'kube', 'windows', 'images', 'policy', 'manifests'],
  net: [],
  cluster: ['text', 'kube', 'policy', 'manifests', 'net'],
  registry: ['text', 'kube', 'images', 'manifests', 'net'],
  binaries: ['text', 'kube', 'images', 'registry'],
  report: ['text', 'kube', 'policy', 'manifests'],
  gather: [...pure, 'manifests', 'config', 'cluster', 'registry', 'binaries', 'report'],
  webhook: [...pure, 'registry'],
  ...Object.fromEntries(
    jobs.map((job) => [job, [...pure, 'manifests', 'cluster', 'registry', 'binaries', 'report', 'gather', 'fix']]),
  ),
};

const importDirection = Object.entries(layers).map(([layer, allowed]) => {
  const banned = [...Object.keys(layers), 'cli'].filter((other) => other !== layer && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${banned.join('|')})/`, message: `${layer}/ may import: ${allowed.join(', ')}` },
    {
      regex: '/rules/\\w+/(?!index)',
      message: "use the list in the folder's index.ts, and keep shared code out of rules",
    },
  ];
  if (pure.includes(layer)) patterns.push({ regex: '^node:', message: `${layer}/ does no input or output` });
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist', '.tap', '.cache'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // It misreads a rule over an interface, listed among rules over a class, as an unsafe assignment.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  importDirection,
);
