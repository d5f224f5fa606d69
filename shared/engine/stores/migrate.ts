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
 * Creates the schema `keylane`. PostgreSQL's default search path begins with the schema that has the role's
 * name. For a role named keylane, the new schema would thus come first, and hide the user's own tables and
 * migrations. So "$user" is first taken out of that role's search path.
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
 * Applies the missing migrations and gives their names. knex's table of migrations is in the `keylane`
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
    // The functions are written only together with a migration. If none was applied, the database may
    // belong to a newer release, whose functions must not be replaced by older ones.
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
