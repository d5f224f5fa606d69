// Compiles the source into dist/ and copies the files that are served as they are.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

process.chdir(path.join(__dirname, '..'));
fs.rmSync('dist', { recursive: true, force: true });
const tsc = require.resolve('typescript/bin/tsc');
if (spawnSync(process.execPath, [tsc], { stdio: 'inherit' }).status !== 0) process.exit(1);
fs.cpSync('services', 'dist/services', {
  recursive: true,
  filter: (file) => !file.endsWith('.ts'),
});
fs.chmodSync('dist/services/cli/main.js', 0o755);
fs.writeFileSync('dist/.built', '');
