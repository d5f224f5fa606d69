// One process of a rival:  server.ts <approach> <api|worker>
import { listen } from '../../../dist/shared/platform/http/listen';
import { drive, senderOf } from '../load/drive';
import type { Plan } from '../load/plan';
import { LOOPBACK, serveControl } from '../rig/control';
import { groupCommit } from './group-commit';
import { Pool } from './pool';
import * as postgres from './postgres';
import type { Buy, Context } from './sale';
import { won } from './sale';
import { appOf, shopOf, withSoldOutPath } from './shop';
import { withRules } from './writes';

/** For those that are not tuned: they hold one connection a key, and the rest serve refusals. */
const POOL_SIZE = 8;

// Loaded on demand, so that a contender's memory holds no other contender's libraries.
/* eslint-disable @typescript-eslint/no-require-imports */
const locks = (): typeof import('./locks') => require('./locks');
const lua = (): typeof import('./redis-lua') => require('./redis-lua');
const groupmq = (): typeof import('./groupmq') => require('./groupmq');
const own = (): typeof import('./own/knex') => require('./own/knex');
const boss = (): typeof import('./pg-boss') => require('./pg-boss');

type Approach = (context: Context) => Buy | Promise<Buy>;

const ruled =
  (approach: Approach): Approach =>
  async (context) =>
    withRules(context.pool, await approach(context));

/** For those whose buyers take turns. */
const inTurn =
  (approach: Approach): Approach =>
  async (context) =>
    withSoldOutPath(context.pool, await ruled(approach)(context));

const APPROACHES: Record<string, () => Approach> = {
  ceiling: () => () => async (sale) => won(sale),
  group: () => groupCommit,
  lua: () => lua().luaDecrement,
  update: () => ruled(postgres.singleUpdate),
  'skip-locked': () => ruled(postgres.skipLocked),
  'for-update': () => inTurn(postgres.forUpdate),
  knex: () => inTurn(own().lockedHandler),
  optimistic: () => inTurn(postgres.versionColumn),
  advisory: () => inTurn(postgres.advisoryLock),
  'no-lock': () => inTurn(postgres.noLock),
  mutex: () => inTurn(locks().mutex),
  'early-release': () => inTurn(locks().earlyRelease),
  spin: () => inTurn(locks().spinLock),
  pubsub: () => inTurn(locks().pubSubLock),
  groupmq: () => inTurn(groupmq().intake),
  'pg-boss': () => inTurn(boss().intake),
};

/** One that writes after the answer gives a function that waits for those writes. */
const WORKERS: Record<string, (context: Context) => void | Promise<void> | (() => unknown)> = {
  lua: (context) => lua().writeBehind(context),
  groupmq: (context) => groupmq().work(context),
  'pg-boss': (context) => boss().work(context),
};

async function main(approach: string, role: string): Promise<void> {
  const databaseUrl = process.env.DATABASE_URL as string;
  const pool = new Pool(databaseUrl);
  await pool.resize(POOL_SIZE);
  const context = { pool, databaseUrl, redisUrls: process.env.REDIS_URL?.split(' ') ?? [] };
  if (role === 'worker') {
    const untilWritten = await WORKERS[approach](context);
    return serveControl(untilWritten ? { untilWritten } : {});
  }
  const shop = shopOf(await APPROACHES[approach]()(context));
  const app = appOf(shop, process.env.KEYLANE_API_KEYS as string);
  await listen(app, { host: LOOPBACK, port: Number(process.env.PORT) });
  await serveControl({
    resize: (size: number) => pool.resize(size),
    drive: (plan: Plan) => drive(plan, async () => senderOf(shop)),
  });
}

void main(process.argv[2], process.argv[3]);
