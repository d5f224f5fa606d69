import type { Database, Transaction } from './connect';
import { query } from './connect';
import { Connection } from './connection';

/** PostgreSQL ends a transaction that is idle for this long, which frees the locks of a frozen process. */
export const IDLE_TIMEOUT_MS = 5000;

/** Runs `work` in read committed, whatever the default, with settings that end with it. */
export function transactionWith<T>(
  db: Database,
  settings: Record<string, string | number>,
  work: (trx: Transaction) => Promise<T>,
): Promise<T> {
  return db.transaction(
    async (trx) => {
      const sql = 'select set_config(key, value, true) from json_each_text(?)';
      await query(trx, sql, [JSON.stringify(settings)]);
      return work(trx);
    },
    { isolationLevel: 'read committed' },
  );
}

export const BEGIN = 'begin isolation level read committed';

/** For a transaction that `work` begins and commits itself, so that it takes few round trips. */
export async function inTransaction<T>(
  db: Database,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await Connection.acquire(db);
  try {
    const result = await work(connection);
    await connection.release();
    return result;
  } catch (error) {
    await connection.release('rollback');
    throw error;
  }
}
