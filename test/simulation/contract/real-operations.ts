import { z } from 'zod';
import type { Job, Operation } from '../../../shared/engine/operations/operation';
import { succeed } from '../../../shared/engine/operations/outcome';
import type { Sql } from '../../../shared/platform/postgres/connect';
import { OPERATIONS } from '../deployment/operations';
import { THREW } from '../deployment/user-code';
import type { Script } from '../jobs';
import { termsOf, UNFINISHED_KEY, UNKNOWN_TYPE } from './stores';

/** The user's table. Jobs lock its rows, and so do other programs. */
export const ROWS_TABLE = `create table rows as select unnest('{a,b,c,d}'::text[]) as key`;

export async function lockRows(sql: Sql, keys: string[]): Promise<unknown> {
  return sql.raw('select from rows where key = any(?::text[]) for update', [keys] as never);
}

function decide({ input }: Job<Script>): ReturnType<typeof succeed> {
  if (input.failures) throw new Error(THREW);
  return succeed();
}

const ledgers = new Map<object, object>();

function formOf(name: string, ledger?: object): object {
  const terms = termsOf(name);
  if (terms) return { ...terms, group: () => 'any', run: async () => undefined };
  if (!ledger)
    return {
      handle: (trx: Sql, job: Job<Script>) => lockRows(trx, job.keys).then(() => decide(job)),
    };
  const read = (sql: Sql, jobs: Job[]): Promise<unknown> =>
    lockRows(
      sql,
      jobs.flatMap(({ keys }) => keys),
    );
  if (!ledgers.has(ledger)) ledgers.set(ledger, { read, changes: () => [] });
  return {
    ledger: ledgers.get(ledger),
    decide: (_state: unknown, job: Job<Script>) => decide(job),
  };
}

async function resolveKeys(_db: unknown, inputs: Script[]): Promise<string[][]> {
  if (inputs.some(({ lookUpThrows }) => lookUpThrows)) throw new Error('The look-up threw');
  return inputs.map(({ keys }) => keys);
}

async function afterCommit(jobs: { key: string }[]): Promise<void> {
  if (jobs.some(({ key }) => key === UNFINISHED_KEY)) throw new Error(THREW);
}

/** The simulation's operations, as a user would define them. */
export const realOperations = Object.entries(OPERATIONS)
  .filter(([name]) => name !== UNKNOWN_TYPE)
  .map(([name, definition]) => ({
    name,
    schema: z.looseObject({ keys: z.array(z.string()) }),
    keys: ({ keys }: Script) => keys,
    ...formOf(name, definition.ledger),
    ...(definition.namesId && { resolveKeys }),
    ...(definition.afterCommit && { afterCommit }),
    ...(definition.onFailure && { onFailure: () => undefined }),
  })) as unknown as Operation[];
