// Brings a checkout to where it can run. Plain JavaScript, since it runs before any install.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const SOURCES = ['index.ts', 'client', 'migrations', 'services', 'shared', 'package-lock.json'];

function changedAt(file) {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...fs.readdirSync(file).map((f) => changedAt(path.join(file, f))));
}

function run(message, program, args) {
  console.error(message);
  const { status } = spawnSync(program, args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

const needed = require('../package.json').engines.node.replace('>=', '');
if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) < 0) {
  console.error(`Keylane needs Node.js ${needed} or later; this is ${process.versions.node}.`);
  process.exit(1);
}

process.chdir(path.join(__dirname, '..'));
if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  run('Installing dependencies…', 'npm', ['ci', '--ignore-scripts', '--include=dev']);
}
if (changedAt('dist/.built') < Math.max(...SOURCES.map(changedAt))) {
  run('Building…', process.execPath, ['scripts/build.js']);
}
if (process.argv.includes('--test-tools')) {
  const { ensureInstalled } = require('../dist/services/cli/local/programs.js');
  const tools = ['redis-server', 'initdb', 'pgbouncer', 'openssl', 'curl', 'jq', 'chromium'];
  ensureInstalled(tools).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
}
