import { migrations } from '../../../migrations';
import { readDatabaseSide } from '../../../shared/engine/binding/rows';
import { isNotMigrated } from '../../../shared/engine/stores/layout';
import type { Stores } from '../../../shared/engine/stores/stores';
import { query } from '../../../shared/platform/postgres/connect';
import type { Findings } from './findings';

const OLDEST_VERSION = 15;
/** Deliveries expire by the database's clock, and a code may be valid for only a minute. */
const MAX_CLOCK_SKEW_MS = 5000;
/** PostgreSQL stops taking writes at about 2,100 million. */
const MAX_TRANSACTION_AGE = 1_500_000_000;

interface Server {
  version: number;
  encoding: string;
  readOnly: boolean;
  syncs: boolean;
  isNeon: boolean;
  hasSyncStandby: boolean;
  transactionAge: number;
  spareConnections: number;
}

const SERVER = `
  select current_setting('server_version_num')::integer / 10000 as version,
    current_setting('server_encoding') as encoding,
    current_setting('transaction_read_only')::boolean as "readOnly",
    current_setting('fsync')::boolean as syncs,
    coalesce(current_setting('neon.safekeepers', true), '') <> '' as "isNeon",
    current_setting('synchronous_standby_names') <> ''
      and current_setting('synchronous_commit') <> 'local' as "hasSyncStandby",
    (select max(age(datfrozenxid)) from pg_database) as "transactionAge",
    (current_setting('max_connections')::integer
      - current_setting('superuser_reserved_connections')::integer
      - (select sum(numbackends) - 1 from pg_stat_database))::integer as "spareConnections"`;

async function missingMigrations({ db }: Stores): Promise<string | undefined> {
  const applied = await query<{ name: string }>(db, 'select name from keylane.migrations').catch(
    (error) => {
      if (isNotMigrated(error)) return [];
      throw error;
    },
  );
  const missing = migrations.filter(({ name }) => !applied.some((row) => row.name === name));
  return missing.length > 0 ? `${missing.length} are missing. Run keylane migrate.` : undefined;
}

async function clockFault({ db }: Stores): Promise<string | undefined> {
  const sentAt = Date.now();
  const [{ time }] = (await query(db, 'select now() as time')) as unknown as [{ time: Date }];
  const offMs = Math.max(sentAt - time.getTime(), time.getTime() - Date.now());
  if (offMs <= MAX_CLOCK_SKEW_MS) return undefined;
  return `They differ by ${Math.round(offMs / 1000)} s, so codes may go unsent. Keep both in time with NTP.`;
}

/** Resolves to whether Keylane's tables can be used. */
export async function checkPostgres(stores: Stores, findings: Findings): Promise<boolean> {
  const { db, settings } = stores;
  let server!: Server;
  const reached = await findings.require('DATABASE_URL leads to a primary', async () => {
    [server] = (await query<Server>(db, SERVER)) as [Server];
  });
  if (!reached) return false;
  await findings.require(`PostgreSQL is ${OLDEST_VERSION} or later, in UTF-8`, () => {
    if (server.version < OLDEST_VERSION) return `It is version ${server.version}. Upgrade it.`;
    if (server.encoding === 'UTF8') return undefined;
    return `The database is in ${server.encoding}. Create it with "encoding 'UTF8'".`;
  });
  const writable = await findings.require('PostgreSQL takes writes and keeps them', () => {
    if (server.readOnly) return 'Sessions are read-only. Turn default_transaction_read_only off.';
    // Neon keeps nothing on the server's own disk. Its storage acts as a synchronous standby.
    const keeps = server.syncs || (server.isNeon && server.hasSyncStandby);
    if (!keeps) return 'A power cut could ruin the database. Set "fsync = on".';
    if (server.transactionAge < MAX_TRANSACTION_AGE) return undefined;
    return 'It will soon stop, before transaction ids wrap around. Run VACUUM in every database.';
  });
  await findings.require("PostgreSQL's clock agrees with this machine's", () => clockFault(stores));
  await findings.advise('PostgreSQL has connections for one more process', () =>
    server.spareConnections >= settings.databasePool
      ? undefined
      : `${server.spareConnections} are free and a process may want ${settings.databasePool}, so it ` +
        'would wait for them. Raise max_connections, or lower KEYLANE_DATABASE_POOL.',
  );
  await findings.advise('A PostgreSQL failover would lose nothing', () =>
    server.hasSyncStandby
      ? undefined
      : 'Commits wait for no standby. Unless your service replicates its storage, set ' +
        'synchronous_standby_names and "synchronous_commit = on".',
  );
  const migrated = await findings.require('All migrations are applied', async () => {
    const missing = await missingMigrations(stores);
    if (!missing && writable) await readDatabaseSide(db);
    return missing;
  });
  return migrated && !server.readOnly;
}
