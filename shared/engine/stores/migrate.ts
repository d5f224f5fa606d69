import type { Migration } from '../../../migrations';
import { migrations } from '../../../migrations';
import { functions } from '../../../migrations/functions';
import { LOCK_CLASS } from '../../../migrations/functions/locks';
import type { Logger } from '../../platform/logs/logger';
import type { Database } from '../../platform/postgres/connect';
import { connectDatabase, query } from '../../platform/postgres/connect';
import type { Family } from '../routing/lanes';
import { createLayout } from './layout';
import type { EngineSettings } from './settings';

/**
 * The default search path begins with the schema that has the role's name. For a role named
 * keylane that would now be Keylane's, which would hide the user's own tables and migrations.
 */
async function createSchema(trx: Database): Promise<void> {
  const [fix] = await query<{ sql: string }>(
    trx,
    `select format('alter role keylane in database %I set search_path = %s', current_database(),
       replace(current_setting('search_path'), '"$user", ', '')) as sql
     where current_user = 'keylane' and current_setting('search_path') like '"$user", %'`,
  );
  if (fix) await query(trx, fix.sql.replaceAll('?', '\\?'));
  await query(trx, 'create schema keylane');
}

/**
 * Applies what is missing and gives the names applied. The bookkeeping lives in the `keylane`
 * schema too, so a user's own knex migrations in this database never see it.
 */
function migrate(db: Database, families: readonly Family[], lanes: number): Promise<string[]> {
  return db.transaction(async (trx) => {
    await query(trx, 'select pg_advisory_xact_lock(?, -1)', [LOCK_CLASS]);
    // Even with IF NOT EXISTS, CREATE SCHEMA needs a grant that a schema's owner may lack.
    const found = await query(trx, `select from pg_namespace where nspname = 'keylane'`);
    if (found.length === 0) await createSchema(trx);
    const [, applied] = (await trx.migrate.latest({
      schemaName: 'keylane',
      tableName: 'migrations',
      // During a rolling deploy the database may be ahead of this process.
      disableMigrationsListValidation: true,
      migrationSource: {
        getMigrations: () => Promise.resolve(migrations),
        getMigrationName: ({ name }: Migration) => name,
        getMigration: ({ sql }: Migration) =>
          Promise.resolve({
            up: (step: Database) => step.raw(sql),
            down: () => Promise.reject(new Error('Keylane migrations only go forward')),
          }),
      },
    })) as [number, string[]];
    // With nothing applied, the database may be ahead of this process, and so may its functions.
    if (applied.length > 0) await trx.raw(functions);
    await createLayout(trx, families, lanes);
    return applied;
  });
}

export async function migrateDatabase(
  { databaseUrl, lanes }: Pick<EngineSettings, 'databaseUrl' | 'lanes'>,
  families: readonly Family[],
  log: Logger,
): Promise<string[]> {
  const db = connectDatabase({ databaseUrl, databasePool: 1, patient: true }, log);
  try {
    return await migrate(db, families, lanes);
  } finally {
    await db.destroy();
  }
}
