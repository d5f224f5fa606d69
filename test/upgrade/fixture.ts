import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Client } from 'pg';
import { ADMIN_KEY, API_KEY } from '../support/caller';
import { linkedProject } from '../support/command';
import { SIGNING_SECRET } from '../support/providers';
import { loadRedis, withRedis } from './redis-dump';

/** What make-fixture.ts saved. Never edit it by hand: its worth is that the release wrote it. */
export const fixtureOf = (version) => path.join(__dirname, `release-${version}`);

export const VERSIONS = ['0.1.0', '0.2.0'];

/** The same before and after the upgrade. Codes last an hour, so that no test races one. */
export const SETTINGS = {
  KEYLANE_API_KEYS: API_KEY,
  KEYLANE_ADMIN_KEYS: ADMIN_KEY,
  KEYLANE_SECRET: 'the-secret-of-the-upgrade-test-fixture',
  KEYLANE_WEBHOOK_SECRETS: SIGNING_SECRET,
  KEYLANE_CODE_SECONDS: '3600',
};

export const EXAMPLES = ['seats', 'wallets'];

/** The arguments that load the examples under `folder`. */
export const exampleArgs = (folder) =>
  EXAMPLES.flatMap((name) => ['--operations', path.join(folder, 'examples', `${name}.mjs`)]);

/** The release's name for an endpoint that was given by its URL alone. */
export const webhookName = (url) => hash('sha256', url).slice(0, 12);

const archiveOf = (version) => path.join(fixtureOf(version), 'files.tar.gz');

/** The text of one of the release's files. */
export const readReleased = (version, file) =>
  execFileSync('tar', ['-xzOf', archiveOf(version), file], { encoding: 'utf8' });

/** A project that depends on this checkout, and holds the release's docs, examples and client. */
export function releaseProject(scratch, version) {
  const folder = linkedProject(scratch);
  execFileSync('tar', ['-xzf', archiveOf(version), '-C', folder]);
  return folder;
}

export async function sql(databaseUrl, text) {
  const client = new Client(databaseUrl);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * 60 * MINUTE_MS;
/** Up to the minute, as JSON and PostgreSQL write it. The fixture's times are all in UTC. */
const WRITTEN_TIME = /\b(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d)(?=:\d\d)/g;
/** Milliseconds since 1970, or microseconds as in a lock's token. */
const COUNTED_TIME = /\b(\d{13})(\d{3})?\b/g;

/**
 * Moves every time forward, so that the release seems to have stopped within the last minute.
 * The step is whole minutes, since SMS are counted by the minute. The time at the start of an id
 * stays: it only sorts ids.
 */
function shiftTimes(text, savedAt, now) {
  const ageMs = Math.floor((now - savedAt) / MINUTE_MS) * MINUTE_MS;
  return text
    .replace(WRITTEN_TIME, (_, day, separator, minute) => {
      const shifted = new Date(Date.parse(`${day}T${minute}Z`) + ageMs);
      return shifted.toISOString().slice(0, 16).replace('T', separator);
    })
    .replace(COUNTED_TIME, (number, ms, micros = '') =>
      Math.abs(ms - savedAt) < YEAR_MS ? `${Number(ms) + ageMs}${micros}` : number,
    );
}

const BINDING_KEY = 'keylane:{roster}:binding';

/**
 * From 0.2.0 on, a database knows that it came from a dump, and asks for `keylane bind`. An upgrade
 * needs no such step, and it would hide faults, because it moves sequences and event ids far ahead.
 * So this writes, in the release's own format, that both stores have always been where they are.
 */
async function hideRestore(databaseUrl, redisUrl) {
  const [{ run }] = await sql(
    databaseUrl,
    `update keylane.binding
     set run = keylane.current_run(), stamp = keylane.stamp(pg_current_xact_id()::xid) returning run`,
  );
  await withRedis(redisUrl, (redis) => redis.hset(BINDING_KEY, { run }));
}

/**
 * Fills two empty stores with the release's state, and gives what the release answered. Only the
 * times change, and the webhook endpoint, because its old port may be taken on this machine.
 */
export async function loadFixture(version, { databaseUrl, redisUrl, webhookUrl }) {
  const readSaved = (name) => readFileSync(path.join(fixtureOf(version), name), 'utf8');
  const saved = JSON.parse(readSaved('answers.json'));
  const now = Date.now();
  const read = (name) =>
    shiftTimes(readSaved(name), Date.parse(saved.savedAt), now)
      .replaceAll(saved.webhookUrl, webhookUrl)
      .replaceAll(webhookName(saved.webhookUrl), webhookName(webhookUrl));
  await sql(databaseUrl, read('postgres.sql'));
  const keys = JSON.parse(read('redis.json'));
  await loadRedis(redisUrl, keys);
  if (BINDING_KEY in keys) await hideRestore(databaseUrl, redisUrl);
  return JSON.parse(read('answers.json'));
}
