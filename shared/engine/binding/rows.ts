import type { Database, Transaction } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { IDLE_TIMEOUT_MS, transactionWith } from '../../platform/postgres/transaction';
import { isNotMigrated, NOT_MIGRATED } from '../stores/layout';
import type { DatabaseSide } from './judge';

const LOCK_WAIT_MS = 2000;
const MAX_ADDRESSES = 16;

/** Reads PostgreSQL's half of the binding. Throws if the database is read-only. */
export async function readDatabaseSide(db: Database): Promise<DatabaseSide> {
  const [side] = await query<DatabaseSide>(
    db,
    // The update changes no row. It is there to fail on a read-only connection, which is then replaced.
    // Without `limit 1`, the planner expects so many rows that it JIT-compiles the query at each call.
    `with writable as (update keylane.binding set run = run where false)
     select d.id as deployment, d.alive_at::float8 as "aliveAt", b.queues, b.addresses,
       coalesce(b.stamp <> keylane.stamp(b.xmin), false) as copied,
       keylane.current_run() as run,
       coalesce(b.run = keylane.current_run(), false) as "runConfirmed",
       coalesce(pg_sequence_last_value('keylane.decisions'), 0)::float8 as sequence
     from keylane.deployment d, keylane.binding b limit 1`,
  ).catch((cause) => {
    throw isNotMigrated(cause) ? new Error(NOT_MIGRATED, { cause }) : cause;
  });
  if (!side)
    throw new Error("Keylane's tables are empty; run keylane migrate, or finish the restore");
  return side;
}

/**
 * Runs a transaction whose commit does not wait for a synchronous standby, so that processes can check the
 * binding while the standby is down. This is safe: a batch that relies on the transaction commits after it,
 * and the batch does wait for the standby.
 */
export function inLocalTransaction<T>(
  db: Database,
  work: (trx: Transaction) => Promise<T>,
): Promise<T> {
  const limits = {
    lock_timeout: LOCK_WAIT_MS,
    idle_in_transaction_session_timeout: IDLE_TIMEOUT_MS,
  };
  return transactionWith(db, { ...limits, synchronous_commit: 'local' }, work);
}

/** Runs `work` under the lock that every change of the binding takes, in Redis as in PostgreSQL. */
export function withBindingLocked<T>(
  db: Database,
  work: (trx: Transaction) => Promise<T>,
): Promise<T> {
  return inLocalTransaction(db, async (trx) => {
    await query(trx, 'select from keylane.binding for update');
    return work(trx);
  });
}

/**
 * Records that the database is in use with its queues now. It does nothing if another process is recording
 * the same at this moment.
 */
export async function markAlive(
  trx: Transaction,
  { queues, run }: Pick<DatabaseSide, 'queues' | 'run'>,
  now: number,
): Promise<void> {
  await query(
    trx,
    `update keylane.deployment set alive_at = greatest(alive_at, ?)
     where id = (select id from keylane.deployment for no key update skip locked)
       and exists (select from keylane.binding where queues = ? and keylane.current_run() = ?)`,
    [now, queues, run],
  );
}

/**
 * Binds the database to these queues, which lets batches commit in this run of the server. If the queues
 * are new, every epoch is raised, so that the owners of the old queues' lanes can commit nothing more.
 */
export async function writeBinding(
  trx: Transaction,
  before: DatabaseSide,
  queues: string,
  addresses: string[],
): Promise<void> {
  await query(
    trx,
    `update keylane.binding set queues = ?, addresses = ?, run = keylane.current_run(),
       stamp = keylane.stamp(pg_current_xact_id()::xid)`,
    [queues, [...new Set(addresses)].slice(-MAX_ADDRESSES)],
  );
  if (queues === before.queues) return;
  await query(trx, 'update keylane.lanes set epoch = epoch + 1 where epoch > 0');
}
