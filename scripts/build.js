// Compiles the source into dist/ and builds the pages that the API serves.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

process.chdir(path.join(__dirname, '..'));
fs.rmSync('dist', { recursive: true, force: true });
const tsc = require.resolve('typescript/bin/tsc');
if (spawnSync(process.execPath, [tsc], { stdio: 'inherit' }).status !== 0) process.exit(1);
require('./build-pages');
fs.chmodSync('dist/services/cli/main.js', 0o755);
fs.writeFileSync('dist/.built', '');
