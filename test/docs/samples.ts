import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Command, ROOT, startDev } from '../support/command';
import { createDatabase } from '../support/stack';

const BLOCK_LIMIT_MS = 60_000;
const FENCE = /^( *)```(\w*)[^\n]*\n([^]*?)^ *```/gm;
const FILE_NAME = /^\/\/ ([\w.-]+\.[cm]?js)\s*\n/;
const DEV_WITH_OPERATIONS = /^(?:npx keylane dev|npm start --) (--operations [^#\n]*)/m;

/** The README and every page of the manual, as paths from the project's root. */
export function todaysPages() {
  const files = readdirSync(path.join(ROOT, 'docs'), { recursive: true });
  return ['README.md', ...files.filter((it) => it.endsWith('.md')).map((it) => `docs/${it}`)];
}

function stepOf(language, code) {
  if (['js', 'javascript', 'mjs'].includes(language)) {
    const file = FILE_NAME.exec(code)?.[1];
    return file ? { kind: 'file', file } : { kind: 'program' };
  }
  if (!['sh', 'bash', 'shell'].includes(language)) return undefined;
  if (/^[^#\n]*\bcurl\s/m.test(code)) return { kind: 'shell' };
  const args = DEV_WITH_OPERATIONS.exec(code)?.[1].trim().split(/\s+/);
  return args && { kind: 'dev', args };
}

/**
 * What a reader of the page would do, in order: save each `// name.js` block, run each other js
 * block and each sh block that calls curl, and restart `keylane dev` where it is given operations.
 */
export function stepsOf(markdown) {
  return [...markdown.matchAll(FENCE)].flatMap(({ 1: indent, 2: language, 3: text, index }) => {
    const code = text.replace(new RegExp(`^${indent}`, 'gm'), '');
    const step = stepOf(language, code);
    return step ? { ...step, code, line: markdown.slice(0, index).split('\n').length } : [];
  });
}

// A failed curl leaves a mark, since a pipe or $(…) could hide its exit code. Variables and
// functions carry over to the next block, as they do in a terminal.
const shellScript = (code) => `
set -aeo pipefail
[ ! -f "$SAMPLE_STATE/shell" ] || source "$SAMPLE_STATE/shell"
curl() {
  command curl --fail-with-body --silent --show-error "$@" || { touch "$SAMPLE_STATE/failed"; return 1; }
}
${code}
wait
{ export -p | grep -Ev '^declare -x (KEYLANE_URL|SHLVL)='; declare -f; } > "$SAMPLE_STATE/shell"`;

function commandOf({ kind, code, line }, folder) {
  if (kind === 'shell') return ['bash', '-c', shellScript(code)];
  const file = `line-${line}.${/\brequire\(/.test(code) ? 'cjs' : 'mjs'}`;
  writeFileSync(path.join(folder, file), code);
  return [process.execPath, file];
}

/** Follows a page in `folder`, against a deployment of its own. Gives what each step printed. */
export async function followPage(scratch, page, { folder, keylane }) {
  const stores = { DATABASE_URL: await createDatabase(), REDIS_URL: (await scratch.redis()).url };
  const start = (args) => startDev(scratch, { keylane, args, cwd: folder, env: stores });
  const state = mkdtempSync(path.join(scratch.folder, 'state-'));
  const printed = [];
  let dev;
  for (const step of stepsOf(readFileSync(page, 'utf8'))) {
    if (step.kind === 'file') {
      writeFileSync(path.join(folder, step.file), step.code);
      await new Command([process.execPath, '--check', step.file], { cwd: folder }).succeeded();
    } else if (step.kind === 'dev') {
      await dev?.stop();
      dev = await start(step.args);
    } else {
      dev ??= await start();
      const keys = { KEYLANE_URL: dev.url, API_KEY: dev.apiKey, ADMIN_KEY: dev.adminKey };
      const env = { ...stores, ...keys, SAMPLE_STATE: state };
      const options = { cwd: folder, env, timeout: BLOCK_LIMIT_MS };
      const sample = scratch.adopt(new Command(commandOf(step, folder), options));
      if ((await sample.exited) !== 0 || existsSync(path.join(state, 'failed'))) {
        throw new Error(`The sample at ${page}:${step.line} failed:\n${sample.output}`);
      }
      printed.push(sample.stdout);
    }
  }
  return printed;
}
