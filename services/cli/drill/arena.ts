import path from 'node:path';
import { migrateDatabase } from '../../../shared/engine/stores/migrate';
import type { Stores } from '../../../shared/engine/stores/stores';
import { closeStores, openStores } from '../../../shared/engine/stores/stores';
import { families, readSettings } from '../../../shared/features';
import { query } from '../../../shared/platform/postgres/connect';
import type { Environment } from '../../../shared/platform/settings/variables';
import { ensureInstalled } from '../local/programs';
import { FaultProxy } from '../local/proxy';
import type { RoleProcess } from '../local/role';
import type { Scratch } from '../local/scratch';
import { newSecret } from '../local/scratch';
import type { Targets } from './faults';
import { SLOW_TABLES } from './slow-operations';
import { WALLETS_TABLE } from './wallet-operations';

const APIS = 2;
/** Two more are started, for the faults that are never mended. */
const WORKERS = 2;
/** Shorter than the default, so that freezes and kills lead to more takeovers. */
const LEASE_MS = 2000;

export interface Arena extends Targets {
  apiUrls: string[];
  adminKey: string;
  /** Straight to the stores, past the proxies. */
  stores: Stores;
  /** Those that must be running at the end. */
  processes: RoleProcess[];
  spareWorker: RoleProcess;
  /** The links of a worker that has its own. */
  spareLinks: Record<string, FaultProxy>;
}

/** A deployment of the drill's own. Nothing is read from the environment, so no real store is. */
export async function buildArena(scratch: Scratch, extra: Environment): Promise<Arena> {
  await ensureInstalled(['redis-server', 'initdb']);
  const redis = await scratch.redis();
  const postgres = await scratch.postgres();
  const toRedis = await scratch.adopt(new FaultProxy(redis.options.port)).start();
  const toPostgres = await scratch.adopt(new FaultProxy(postgres.options.port)).start();
  const direct = { DATABASE_URL: postgres.url, REDIS_URL: redis.url, LOG_LEVEL: 'silent' };
  const stores = openStores(readSettings(direct), { patient: true });
  scratch.adopt({ stop: () => closeStores(stores) });
  await migrateDatabase(stores.settings, families, stores.log);

  await query(stores.db, WALLETS_TABLE);
  await stores.db.raw(SLOW_TABLES);
  const spareLinks = {
    Redis: await scratch.adopt(new FaultProxy(toRedis.port)).start(),
    PostgreSQL: await scratch.adopt(new FaultProxy(toPostgres.port)).start(),
  };

  const adminKey = newSecret();
  const env = {
    ...extra,
    DATABASE_URL: postgres.urlVia(toPostgres.port),
    REDIS_URL: redis.urlVia(toRedis.port),
    KEYLANE_ADMIN_KEYS: adminKey,
    KEYLANE_SECRET: newSecret(),
    KEYLANE_LEASE_MS: String(LEASE_MS),
  };
  const args = ['wallet-operations', 'errand-operations', 'slow-operations'].flatMap((file) => [
    '--operations',
    path.join(__dirname, file),
  ]);
  const ownLinks = {
    DATABASE_URL: postgres.urlVia(spareLinks.PostgreSQL.port),
    REDIS_URL: redis.urlVia(spareLinks.Redis.port),
  };
  const start = (role: 'api' | 'worker', length: number): Promise<RoleProcess[]> =>
    Promise.all(Array.from({ length }, () => scratch.role(role, env, args)));
  const [apis, workers, spareWorker, linkedWorker] = await Promise.all([
    start('api', APIS),
    start('worker', WORKERS),
    scratch.role('worker', env, args),
    scratch.role('worker', { ...env, ...ownLinks }, args),
  ]);
  const named = (group: RoleProcess[]): Targets['services'] =>
    Object.fromEntries(group.map((each, index) => [`${each.options.role} ${index + 1}`, each]));
  return {
    apiUrls: apis.map(({ url }) => url),
    adminKey,
    stores,
    processes: [...apis, ...workers, linkedWorker],
    spareWorker,
    spareLinks,
    services: { ...named(apis), ...named(workers), Redis: redis, PostgreSQL: postgres },
    proxies: { 'Redis links': toRedis, 'PostgreSQL links': toPostgres },
  };
}
