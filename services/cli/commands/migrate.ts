import { Command } from 'commander';
import { createLogger, describeError } from '../../../shared/logs/logger';
import { pause } from '../../../shared/pacing/waits';
import { migrateDatabase } from '../../../shared/postgres/migrate';
import { databaseVariables } from '../../../shared/settings/settings';
import { readVariables, SetupError } from '../../../shared/settings/variables';
import { Lifetime } from '../lifetime';

const STARTUP_PATIENCE_MS = 30_000;
/** Nothing listens yet, or PostgreSQL is still starting. */
const NOT_UP_YET = ['ECONNREFUSED', 'ECONNRESET', '57P03'];

async function migrateWhenUp(): Promise<void> {
  const settings = readVariables(databaseVariables, process.env);
  const giveUpAt = performance.now() + STARTUP_PATIENCE_MS;
  for (let tries = 0; ; tries += 1) {
    try {
      const applied = await migrateDatabase(settings, createLogger(settings.logLevel));
      console.log(applied.length > 0 ? `Applied ${applied.join(', ')}` : 'Already up to date');
      return;
    } catch (error) {
      const early = NOT_UP_YET.includes((error as { code?: string }).code ?? '');
      if (!early || performance.now() > giveUpAt) {
        throw new SetupError(
          `Cannot migrate the database at DATABASE_URL: ${describeError(error)}`,
        );
      }
      if (tries === 0) console.error('Waiting for the database at DATABASE_URL…');
      await pause(500);
    }
  }
}

export const migrateCommand = new Command('migrate')
  .summary("create or update Keylane's tables")
  .description(
    'Create or update the tables in the "keylane" schema. Safe to run again, and twice at once.',
  )
  .addHelpText('after', '\nNeeds DATABASE_URL. KEYLANE_LANES sets the lane count the first time.')
  .action(() => new Lifetime().run(migrateWhenUp, 130));
