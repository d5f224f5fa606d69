import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

const source = ['index.ts', '{client,migrations,services,shared}/**/*.{ts,tsx}'];

export default ts.config(
  { ignores: ['dist/', '.keylane/', 'bench-results/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['examples/*/public/**'], languageOptions: { globals: globals.browser } },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  { files: ['test/**/*.ts'], extends: [ts.configs.recommended] },
  {
    files: source,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // Loaded on first use, since V8 lets garbage grow to a multiple of all that is loaded.
      '@typescript-eslint/no-require-imports': [
        'error',
        { allow: ['^(bullmq|libphonenumber-js|nodemailer)', '/api/router$'] },
      ],
    },
  },
);
