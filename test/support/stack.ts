import { randomBytes } from 'node:crypto';
import express from 'express';
import { Client } from 'pg';
import pino from 'pino';
import { createKeylane } from '../../index';
import { startApi } from '../../services/api/api';
import { Scratch } from '../../services/cli/local/scratch';
import { startWorker } from '../../services/worker/worker';
import { joinDeployment } from '../../shared/engine/deployment/deployment';
import { migrateDatabase } from '../../shared/engine/stores/migrate';
import { closeStores, openStores } from '../../shared/engine/stores/stores';
import { chosenFeatures, families, readSettings } from '../../shared/features';
import { listen } from '../../shared/platform/http/listen';
import { ADMIN_KEY, API_KEY, Caller } from './caller';

/** A new database on the shared server. */
export async function createDatabase(template = 'migrated') {
  const name = `test_${randomBytes(6).toString('hex')}`;
  const admin = new Client(process.env.TEST_POSTGRES_URL);
  await admin.connect();
  await admin.query(`create database ${name} template ${template}`).finally(() => admin.end());
  return process.env.TEST_POSTGRES_URL.replace(/postgres$/, name);
}

/**
 * One deployment under test. APIs and workers run in this process (`api`, `worker`) or as real
 * ones (`apiProcess`, `workerProcess`); `stop` ends them all.
 */
export class Stack extends Scratch {
  env;
  /** Direct access to the stores, for checking. */
  stores;
  /** What the in-process APIs and workers have logged. */
  logs = [];
  log = pino({ level: 'debug' }, { write: (line) => this.logs.push(JSON.parse(line)) });

  /** Uses the shared stores, unless `env` names others. */
  async open(env = {}) {
    this.env = {
      DATABASE_URL: env.DATABASE_URL ?? (await createDatabase()),
      REDIS_URL: process.env.TEST_REDIS_URL,
      KEYLANE_REDIS_PREFIX: `test-${randomBytes(6).toString('hex')}`,
      KEYLANE_API_KEYS: API_KEY,
      KEYLANE_ADMIN_KEYS: ADMIN_KEY,
      KEYLANE_SECRET: 'a-test-secret-of-at-least-32-characters',
      ...env,
    };
    const settings = readSettings(this.env);
    if (env.DATABASE_URL) await migrateDatabase(settings, families, this.log);
    this.stores = openStores(settings, { log: pino({ level: 'silent' }) });
    this.adopt({ stop: () => closeStores(this.stores) });
    return this;
  }

  async sql(text, values = []) {
    return (await this.stores.db.raw(text, values)).rows;
  }

  async join({ env = {}, operations = [] } = {}) {
    const settings = readSettings({ ...this.env, ...env });
    const deployment = await joinDeployment(settings, {
      features: chosenFeatures(settings),
      operations,
      log: this.log,
    });
    this.adopt({ stop: () => deployment.close() });
    return deployment;
  }

  async api(options?) {
    const api = await startApi(await this.join(options), { host: '127.0.0.1', port: 0 });
    const caller = this.adopt(new Caller(this.adopt(api).url));
    await caller.untilReady();
    return caller;
  }

  async worker(options?) {
    const deployment = await this.join(options);
    return Object.assign(this.adopt(startWorker(deployment)), { deployment });
  }

  /** A Caller whose `process` can be frozen, killed and started again. */
  async apiProcess({ env = {}, args = [] } = {}) {
    const process = await this.role('api', { ...this.env, ...env }, args);
    return Object.assign(this.adopt(new Caller(process.url)), { process });
  }

  workerProcess({ env = {}, args = [] } = {}) {
    return this.role('worker', { ...this.env, ...env }, args);
  }
}

/** A deployment with one API and one worker for all the tests of a file. */
export function sharedStack({ env = {}, operations = [] } = {}) {
  const context = { stack: undefined, api: undefined, worker: undefined };
  beforeAll(async () => {
    context.stack = await new Stack().open(env);
    context.worker = await context.stack.worker({ operations });
    context.api = await context.stack.api({ operations });
  });
  afterAll(() => context.stack.stop());
  return context;
}

/** A Stack, not yet opened, that is stopped after each test. */
export function stackPerTest() {
  const context = { stack: undefined };
  beforeEach(() => void (context.stack = new Stack()));
  afterEach(() => context.stack.stop());
  return context;
}

/** An embedded Keylane on the stack's stores. */
export async function embed(stack, options = {}) {
  const keylane = await createKeylane({ ...readSettings(stack.env), log: stack.log, ...options });
  stack.adopt({ stop: () => keylane.close() });
  return keylane;
}

/** A Caller for the routes of an embedded Keylane. */
export async function serve(stack, keylane) {
  const listener = stack.adopt(
    await listen(express().use(keylane.router()), { host: '127.0.0.1', port: 0 }),
  );
  return stack.adopt(new Caller(listener.url));
}
