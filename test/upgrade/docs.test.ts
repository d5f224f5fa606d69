// Code that a user wrote from the release's docs, run with this checkout as its `keylane`.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { followPage, stepsOf } from '../docs/samples';
import { Command } from '../support/command';
import { stackPerTest } from '../support/stack';
import { releaseProject } from './fixture';

/** Each page that has samples, and what they must print. */
const PAGES = {
  'README.md': /"status":"succeeded"/,
  'docs/api.md': /"status":"succeeded"/,
  'docs/client.md': /bo has order[^]*cy was refused: sold_out[^]* confirmed/,
  'docs/locks.md': /Holding both keys with token \d+/,
  'docs/monitoring.md': /keylane_/,
  'docs/operations.md': /"sales-0"/,
  'docs/own-operations.md': /"reason":"full"[^]*placesLeft: 18[^]*placesLeft: 17[^]*placesLeft: 16/,
  'docs/selling.md': /^sold\n[^]*"status":"held"/,
  'docs/verification.md': /Create the account for \+821023456789/,
  'docs/webhooks.md': /"data":\[\]/,
};

const t = stackPerTest();

test('no page with samples is left out', () => {
  const folder = releaseProject(t.stack, '0.1.0');
  const pages = ['README.md', ...readdirSync(path.join(folder, 'docs')).map((it) => `docs/${it}`)]
    .filter((page) => page.endsWith('.md'))
    .filter((page) => stepsOf(readFileSync(path.join(folder, page), 'utf8')).length > 0);
  expect(pages.sort()).toEqual(Object.keys(PAGES));
});

test.each(Object.entries(PAGES))("the samples in the release's %s run", async (page, expected) => {
  const folder = releaseProject(t.stack, '0.1.0');
  const printed = await followPage(t.stack, path.join(folder, page), { folder });
  expect(printed.join('')).toMatch(expected);
});

test("TypeScript written against the release's types compiles", async () => {
  const cwd = releaseProject(t.stack, '0.1.0');
  copyFileSync(path.join(cwd, 'test/package/consumer.ts'), path.join(cwd, 'consumer.mts'));
  const tsc = [process.execPath, require.resolve('typescript/bin/tsc'), 'consumer.mts'];
  const options = '--strict --noEmit --skipLibCheck --module nodenext --types node'.split(' ');
  expect(await t.stack.adopt(new Command([...tsc, ...options], { cwd })).succeeded()).toBe('');
});
