// Code that a user wrote from a release's docs, run with this checkout as its `keylane`.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { followPage, stepsOf, todaysPages } from '../docs/samples';
import { Command, ROOT } from '../support/command';
import { stackPerTest } from '../support/stack';
import { readReleased, releaseProject, VERSIONS } from './fixture';

/** Each page that has samples, and what they must print. */
const FIRST_PAGES = {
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

const PAGES = {
  '0.1.0': FIRST_PAGES,
  '0.2.0': {
    ...FIRST_PAGES,
    'docs/catalogue.md': /"total":25[^]*"type":"item.change",[^}]*"status":"succeeded"/,
    'docs/client.md': /bo has order[^]*cy was refused: sold_out[^]* confirmed[^]*job_cancelled/,
    'docs/console.md': /"lanes":/,
    'docs/erasure.md': /"status":"done"/,
    'docs/events.md': /order\.confirmed/,
    'docs/keys.md': /"data":\[/,
    'docs/selling.md': /^confirmed\n[^]*"status":"held"/,
    'docs/timers.md': /"cancelled":true/,
    'docs/waitlist.md': /^1\noffered\n/,
    // Its sample prints nothing, and asserts for itself.
    'docs/tasks.md': /^$/,
  },
};

const samplesIn = (markdown) => stepsOf(markdown).map(({ code }) => code);

/**
 * The tests of today's docs run today's samples, so a page is left to them until its samples change.
 * A page is judged whole, because each sample builds on those before it.
 */
function isRunElsewhere(version, page) {
  const others = VERSIONS.slice(0, VERSIONS.indexOf(version))
    .filter((earlier) => page in PAGES[earlier])
    .map((earlier) => readReleased(earlier, page));
  others.push(...todaysPages().map((today) => readFileSync(path.join(ROOT, today), 'utf8')));
  const samples = samplesIn(readReleased(version, page));
  return others.some((markdown) => isDeepStrictEqual(samplesIn(markdown), samples));
}

const t = stackPerTest();

describe.each(VERSIONS)('release %s', (version) => {
  test('no page with samples is left out', () => {
    const folder = releaseProject(t.stack, version);
    const pages = ['README.md', ...readdirSync(path.join(folder, 'docs')).map((it) => `docs/${it}`)]
      .filter((page) => page.endsWith('.md'))
      .filter((page) => stepsOf(readFileSync(path.join(folder, page), 'utf8')).length > 0);
    expect(pages.sort()).toEqual(Object.keys(PAGES[version]).sort());
  });

  for (const [page, expected] of Object.entries(PAGES[version])) {
    // The first release's pages always run, since no other test checks what samples print.
    if (version !== VERSIONS[0] && isRunElsewhere(version, page)) continue;
    test(`the samples in ${page} run`, async () => {
      const folder = releaseProject(t.stack, version);
      const printed = await followPage(t.stack, path.join(folder, page), { folder });
      expect(printed.join('')).toMatch(expected);
    });
  }

  test('TypeScript written against its types compiles', async () => {
    const cwd = releaseProject(t.stack, version);
    copyFileSync(path.join(cwd, 'test/package/consumer.ts'), path.join(cwd, 'consumer.mts'));
    const tsc = [process.execPath, require.resolve('typescript/bin/tsc'), 'consumer.mts'];
    const options = '--strict --noEmit --skipLibCheck --module nodenext --types node'.split(' ');
    expect(await t.stack.adopt(new Command([...tsc, ...options], { cwd })).succeeded()).toBe('');
  });
});
