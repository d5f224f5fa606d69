import type { Transaction } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

interface Sequence {
  id: string;
  /** SQL that reads the highest value in the column that owns the sequence, if a column does. */
  readHighest: string | null;
}

/** Lists Keylane's sequences from PostgreSQL's catalog, so that one from a new migration is never missed. */
function listSequences(trx: Transaction): Promise<Sequence[]> {
  return query<Sequence>(
    trx,
    `select s.oid as id, (
       select format('select max(%I)::text as highest from %s', a.attname, a.attrelid::regclass)
       from pg_depend d
       join pg_attribute a on a.attrelid = d.refobjid and a.attnum = d.refobjsubid
       where d.classid = 'pg_class'::regclass and d.objid = s.oid
         and d.refclassid = 'pg_class'::regclass and d.deptype in ('a', 'i')
     ) as "readHighest"
     from pg_class s where s.relnamespace = 'keylane'::regnamespace and s.relkind = 'S'`,
  );
}

/** Raises the sequence to `floor`, unless it is that high already. */
async function raise(trx: Transaction, { id }: Sequence, floor: number | string): Promise<void> {
  await query(
    trx,
    `select setval(id, floor) from (values (?::oid, ?::bigint)) wanted (id, floor)
     where coalesce(pg_sequence_last_value(id), 0) < floor`,
    [id, floor],
  );
}

/**
 * Raises the sequences that belong to no column, such as `keylane.decisions`. No table shows how far they
 * had come, so the caller must give a safe floor.
 */
export async function raiseUnownedSequences(trx: Transaction, floor: number): Promise<void> {
  for (const sequence of await listSequences(trx)) {
    if (sequence.readHighest === null) await raise(trx, sequence, floor);
  }
}

/**
 * Raises the sequence of each identity or serial column above the rows of its table. Logical
 * replication copies rows but no sequence. This may read whole tables, so it is not run after a
 * restart or a failover, which keep the sequences in step with the rows.
 */
export async function raiseOwnedSequences(trx: Transaction): Promise<void> {
  for (const sequence of await listSequences(trx)) {
    if (sequence.readHighest === null) continue;
    const sql = sequence.readHighest.replaceAll('?', '\\?');
    const [row] = await query<{ highest: string | null }>(trx, sql);
    await raise(trx, sequence, row?.highest ?? 0);
  }
}
