// Copies the page at /docs into dist/reference, with Swagger UI and its licences.
const fs = require('node:fs');
const path = require('node:path');

const VIEWER_FILES = [
  'swagger-ui.css',
  'swagger-ui-bundle.js',
  'swagger-ui-bundle.js.LICENSE.txt',
  'LICENSE',
  'NOTICE',
];

const root = path.join(__dirname, '..');
const target = path.join(root, 'dist/reference');
const viewer = path.dirname(require.resolve('swagger-ui-dist/package.json'));

fs.cpSync(path.join(root, 'services/api/reference/page'), target, { recursive: true });
for (const file of VIEWER_FILES) {
  fs.cpSync(path.join(viewer, file), path.join(target, 'swagger-ui', file));
}
