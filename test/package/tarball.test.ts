import fs from 'node:fs';
import path from 'node:path';
import { followPage } from '../docs/samples';
import { Command, ROOT, startDev } from '../support/command';
import { Stack } from '../support/stack';
import { range, tally } from '../support/until';

const INSTALL_LIMIT_MS = 300_000;
const NOBODY = 65_534;

const scratch = new Stack();
const project = path.join(scratch.folder, 'project');
const installed = path.join(project, 'node_modules/keylane');
const keylane = [process.execPath, path.join(project, 'node_modules/.bin/keylane')];
const run = (words, cwd = project) =>
  scratch.adopt(new Command(words, { cwd, env: userEnv() })).succeeded();

/** The developer's npm settings, without what `npm test` adds about this checkout. */
function userEnv() {
  const ofThisRun = /^npm_(package|lifecycle|command|config_local_prefix)/i;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ofThisRun.test(name)));
}

/** Packs a copy without the `prepare` script, which would rebuild dist/ under the other tests. */
async function pack() {
  const copy = path.join(scratch.folder, 'checkout');
  const filter = (file) => !/^(node_modules|\.git|\.keylane)$/.test(path.relative(ROOT, file));
  fs.cpSync(ROOT, copy, { recursive: true, filter });
  const manifest = JSON.parse(fs.readFileSync(path.join(copy, 'package.json'), 'utf8'));
  delete manifest.scripts.prepare;
  fs.writeFileSync(path.join(copy, 'package.json'), JSON.stringify(manifest));
  return path.join(copy, (await run(['npm', 'pack', '--silent'], copy)).trim());
}

beforeAll(async () => {
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, 'package.json'), '{}');
  await run(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await pack()]);
}, INSTALL_LIMIT_MS);
afterAll(() => scratch.stop());

test('npx finds the command, and the package holds no more than it should', async () => {
  expect(await run(['npx', '--no-install', 'keylane', '--version'])).toMatch(/^\d+\.\d+\.\d+/);
  const expected = /^(dist|docs|examples|node_modules|LICENSE|package\.json|[A-Z]+\.md)$/;
  expect(fs.readdirSync(installed).filter((name) => !expected.test(name))).toEqual([]);
});

test('the pages are built, and come with the licences of what they bundle', () => {
  const files = [
    ...['console.js', 'licences.txt'].map((name) => `console/assets/${name}`),
    ...['index.html', 'swagger-ui/swagger-ui-bundle.js', 'swagger-ui/LICENSE'].map(
      (name) => `reference/${name}`,
    ),
  ];
  expect(files.filter((file) => !fs.existsSync(path.join(installed, 'dist', file)))).toEqual([]);
});

test('keylane dev runs a sale as an ordinary user', async () => {
  const cwd = path.join(project, 'home');
  fs.mkdirSync(cwd, { mode: 0o700 });
  let asUser = { keylane };
  if (process.getuid() === 0) {
    // Node.js itself may be installed where only root can reach it.
    const node = path.join(scratch.folder, 'node');
    fs.copyFileSync(process.execPath, node);
    fs.chmodSync(scratch.folder, 0o755);
    fs.chownSync(cwd, NOBODY, NOBODY);
    asUser = { keylane: [node, keylane[1]], uid: NOBODY, gid: NOBODY };
  }
  const dev = await startDev(scratch, { ...asUser, cwd });
  await dev.run('/v1/items', { sku: 'cap', stock: 3 });
  const jobs = await Promise.all(
    range(20).map((userId) => dev.run('/v1/purchases', { sku: 'cap', userId })),
  );
  expect(tally(jobs)).toEqual({ succeeded: 3, sold_out: 17 });
  expect(fs.statSync(path.join(cwd, '.keylane/env')).uid).not.toBe(0);
  expect(await dev.stop()).toBe(0);
});

test('an own operation on an own table runs by following the installed docs', async () => {
  const page = path.join(installed, 'docs/getting-started/own-operations.md');
  const [, overHttp, , embedded, mounted] = await followPage(scratch, page, {
    folder: project,
    keylane,
  });
  expect(
    overHttp
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { status: 'succeeded', result: { placesLeft: 0 } },
    { status: 'rejected', reason: 'full' },
  ]);
  expect(embedded).toMatch(/placesLeft: 18[^]*placesLeft: 17/);
  expect(mounted).toMatch(/placesLeft: 16/);
});

test('import and require give the same things, and the client loads nothing else', async () => {
  const script = `(async () => {
    require('keylane/client');
    const strays = Object.keys(require.cache).filter((file) => !file.includes('/dist/client/'));
    const differing = [];
    for (const entry of ['keylane', 'keylane/client']) {
      const [required, imported] = [require(entry), await import(entry)];
      differing.push(...Object.keys(required).filter((name) => required[name] !== imported[name]));
    }
    console.log(JSON.stringify({ strays, differing, create: typeof require('keylane').createKeylane }));
  })()`;
  const seen = JSON.parse(await run([process.execPath, '-e', script]));
  expect(seen).toEqual({ strays: [], differing: [], create: 'function' });
});

test("the types hold in a user's strict TypeScript, in both module systems", async () => {
  // Copies and not links, so that their types are resolved from the user's project.
  for (const name of ['zod-other', 'valibot', 'arktype']) {
    const from = path.join(ROOT, 'node_modules', name);
    fs.cpSync(from, path.join(project, 'node_modules', name), { recursive: true });
  }
  const files = ['consumer.cts', 'consumer.mts'];
  for (const file of files)
    fs.copyFileSync(path.join(__dirname, 'consumer.ts'), path.join(project, file));
  const tsc = [process.execPath, require.resolve('typescript/bin/tsc')];
  const options = [
    '--strict',
    '--noEmit',
    '--declaration',
    '--skipDefaultLibCheck',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  expect(await run([...tsc, ...options, ...files])).toBe('');
});
