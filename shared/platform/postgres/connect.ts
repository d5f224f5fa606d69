import { Socket } from 'node:net';
import type { Knex } from 'knex';
import { knex } from 'knex';
import type { Logger } from '../logs/logger';
import { PostgresClient } from './client';
import { markDriverError } from './errors';
import { knexClientOf } from './insides';
import { POOL_WAIT_MS, waitForConnections } from './pool';
import { OWN_READ } from './types';
import { driverUrl } from './url';

export type Database = Knex;
export type Transaction = Knex.Transaction;

/**
 * This is above every timeout that the server enforces, so it is reached only when the network is
 * at fault.
 */
const SILENCE_LIMIT_MS = 10_000;
const CONNECT_TIMEOUT_MS = 3000;
/** After a burst, spare connections go back to the server, where other processes may need them. */
const IDLE_LIMIT_MS = 3000;

interface DatabaseOptions {
  databaseUrl: string;
  databasePool: number;
  /** For migrations and audits, whose statements may rightly run for minutes. */
  patient?: boolean;
}

function impatientSocket(): Socket {
  const socket = new Socket();
  return socket.setTimeout(SILENCE_LIMIT_MS, () => {
    socket.destroy(new Error(`PostgreSQL was silent for ${SILENCE_LIMIT_MS} ms`));
  });
}

export function connectDatabase(options: DatabaseOptions, log: Logger): Database {
  const debug = (message: unknown): void => log.debug(String(message));
  const db = knex({
    client: 'pg',
    connection: {
      connectionString: driverUrl(options.databaseUrl),
      application_name: 'keylane',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      stream: options.patient ? undefined : impatientSocket,
    },
    pool: { min: 0, max: options.databasePool, idleTimeoutMillis: IDLE_LIMIT_MS },
    acquireConnectionTimeout: POOL_WAIT_MS,
    // Otherwise knex writes the bound values into the error message.
    compileSqlOnError: false,
    log: { warn: debug, error: debug, debug, deprecate: debug },
  });
  db.on('query-error', markDriverError);
  const client = knexClientOf(db);
  client.driver = { ...client.driver, Client: PostgresClient };
  waitForConnections(client, options.databasePool);
  return db;
}

/** Anything that runs SQL with `?` for each value: a pool, a transaction or a pipeline. */
export interface Sql {
  raw(sql: string, values: never[]): PromiseLike<unknown>;
  /** Like `raw`, for Keylane's own reads. knex has no such method, and is given options instead. */
  read?(statement: Statement): Promise<unknown>;
}

export interface Statement {
  sql: string;
  values: readonly unknown[];
}

/**
 * Runs one of Keylane's own statements. Values are always bound, never spliced, and rows read the
 * same whatever the session's datestyle and the process's type parsers.
 */
export async function query<Row = never>(
  db: Sql,
  sql: string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  const reading =
    db.read?.({ sql, values }) ?? (db.raw(sql, values as never[]) as Knex.Raw).options(OWN_READ);
  return ((await reading) as { rows: Row[] }).rows;
}

/** Runs one statement and gives its rows. Values are always bound, never spliced. */
export async function queryForUser<Row = never>(
  db: Sql,
  sql: string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  return ((await db.raw(sql, values as never[])) as { rows: Row[] }).rows;
}

/** Makes a statement whose first value is `rows` as JSON. With no rows, it gives no statement. */
export function writeRows(sql: string, rows: unknown[], ...more: unknown[]): Statement[] {
  return rows.length > 0 ? [{ sql, values: [JSON.stringify(rows), ...more] }] : [];
}

export async function runAll(db: Sql, statements: Statement[]): Promise<void> {
  for (const { sql, values } of statements) await query(db, sql, values);
}
