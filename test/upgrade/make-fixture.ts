// Has a release write state, and saves that with the release's docs, examples and client.
//
//   npx tsx test/upgrade/make-fixture.ts <version> [a built checkout of the release]
//
// Without a folder, it builds the release from git history. It needs pg_dump of PostgreSQL 15,
// so that the dump loads in every version that Keylane supports.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { freePort } from '../../services/cli/local/ports';
import { findPostgresHome } from '../../services/cli/local/programs';
import { Scratch } from '../../services/cli/local/scratch';
import { Caller } from '../support/caller';
import { Command, ROOT } from '../support/command';
import { MailServer, Receiver, TwilioServer } from '../support/providers';
import { exampleArgs, EXAMPLES, fixtureOf, SETTINGS, sql, webhookName } from './fixture';
import { dumpRedis } from './redis-dump';
import * as first from './scenario-0.1.0';
import * as second from './scenario-0.2.0';

const SCENARIOS = { '0.1.0': first, '0.2.0': second };
const FROZEN_FILES = ['README.md', 'docs', 'examples', 'dist/client', 'test/package/consumer.ts'];
/** psql's own commands, pg_dump's headings, and timeouts that not every version knows. */
const NOT_PORTABLE = /^(\\.*|--|-- (Name:|Data for|Dumped|PostgreSQL).*|SET \w+_timeout .*)\n/gm;

const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: 'utf8', ...options });

function buildRelease(scratch, commit) {
  const cwd = path.join(scratch.folder, 'release');
  run('git', ['clone', '--quiet', '--no-checkout', ROOT, cwd]);
  run('git', ['checkout', '--quiet', '--detach', commit], { cwd });
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit'], { cwd });
  run('npm', ['run', 'build'], { cwd });
  return cwd;
}

/** Gives empty stores with the release's tables, the mocks, and ways to start its processes. */
async function installRelease(scratch, folder) {
  const [postgres, redis] = [await scratch.postgres(), await scratch.redis()];
  const [mail, sms, hooks] = await Promise.all(
    [new MailServer(), new TwilioServer(), new Receiver()].map((it) => scratch.adopt(it).start()),
  );
  const env = {
    ...SETTINGS,
    ...mail.env,
    ...sms.env,
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    KEYLANE_WEBHOOK_URLS: `${hooks.url}/hooks`,
  };
  const bin = path.join(folder, 'dist/services/cli/main.js');
  const keylane = [process.execPath, '--require', path.join(__dirname, 'pretend-host.js'), bin];
  const processes = [];
  const start = (args, overrides = {}) => {
    processes.push(new Command([...keylane, ...args], { env: { ...env, ...overrides } }));
    return scratch.adopt(processes.at(-1));
  };

  await start(['migrate']).succeeded();
  for (const name of EXAMPLES) {
    await sql(postgres.url, readFileSync(path.join(folder, 'examples', `${name}.sql`), 'utf8'));
  }
  return {
    ...{ scratch, folder, env, postgres, redis, mail, sms, hooks },
    startWorker: ({ env = {}, args = [] } = {}) =>
      start(['worker', ...exampleArgs(folder), ...args], env),
    async startApi({ env = {}, args = [] } = {}) {
      const PORT = String(await freePort());
      start(['api', ...exampleArgs(folder), ...args], { ...env, PORT });
      const api = scratch.adopt(new Caller(`http://127.0.0.1:${PORT}`));
      await api.untilReady();
      return api;
    },
    stopProcesses: () => Promise.all(processes.map((each) => each.stop())),
  };
}

function dumpPostgres(url) {
  const options = ['--column-inserts', '--rows-per-insert=1000', '--no-owner', '--no-privileges'];
  const pgDump = path.join(findPostgresHome('15'), 'pg_dump');
  const dump = run(pgDump, [...options, url], { env: { PGTZ: 'UTC' } });
  return `${dump
    .replace(NOT_PORTABLE, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim()}\n`;
}

async function saveJson(filepath, value) {
  const options = { ...(await resolveConfig(filepath)), filepath };
  writeFileSync(filepath, await format(JSON.stringify(value), options));
}

async function main(scratch, version, given) {
  assert.ok(version in SCENARIOS, `Name a version: ${Object.keys(SCENARIOS).join(' or ')}`);
  const { COMMIT: commit, playScenario } = SCENARIOS[version];
  const folder = given ? path.resolve(given) : buildRelease(scratch, commit);
  assert.equal(run('git', ['rev-parse', 'HEAD'], { cwd: folder }).trim(), commit);
  assert.equal(run('git', ['status', '--porcelain'], { cwd: folder }), '');

  const release = await installRelease(scratch, folder);
  const answers = await playScenario(release);
  await release.stopProcesses();

  const webhookUrl = release.env.KEYLANE_WEBHOOK_URLS;
  const [tables, keys] = [dumpPostgres(release.postgres.url), await dumpRedis(release.redis.url)];
  assert.ok(tables.includes(webhookName(webhookUrl)), 'The webhook endpoint has another name');

  const fixture = fixtureOf(version);
  const file = (name) => path.join(fixture, name);
  mkdirSync(fixture, { recursive: true });
  writeFileSync(file('postgres.sql'), tables);
  await saveJson(file('redis.json'), keys);
  await saveJson(file('answers.json'), { commit, savedAt: new Date(), webhookUrl, ...answers });
  const archive = ['-czf', file('files.tar.gz'), '--numeric-owner'];
  run('tar', [...archive, '--exclude=*.png', '--exclude=*.svg', '-C', folder, ...FROZEN_FILES]);
  console.log(`Saved ${path.relative(process.cwd(), fixture)}`);
}

const scratch = new Scratch();
main(scratch, ...process.argv.slice(2)).finally(() => scratch.stop());
