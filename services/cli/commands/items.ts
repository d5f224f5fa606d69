import { readFile } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { Intake } from '../../../shared/engine/intake/intake';
import { readSettings } from '../../../shared/features';
import { countTime } from '../../../shared/features/shop/inventory/counting';
import type { ImportOptions } from '../../../shared/features/shop/item-import/import';
import { importItems } from '../../../shared/features/shop/item-import/import';
import type { BadLine } from '../../../shared/features/shop/item-import/sheet';
import { readSheet } from '../../../shared/features/shop/item-import/sheet';
import { describeError } from '../../../shared/platform/logs/logger';
import { SetupError } from '../../../shared/platform/settings/variables';
import { joinFor } from '../join';
import { Lifetime } from '../lifetime';
import { Progress } from '../progress';

/** The file is read whole, since the rows of one item may lie anywhere in it. */
const MAX_FILE_MIB = 64;

type Flags = Pick<ImportOptions, 'dryRun' | 'countedAt'>;

function timeArgument(text: string): string {
  const parsed = countTime.safeParse(text);
  if (!parsed.success) throw new InvalidArgumentError(`It ${parsed.error.issues[0]?.message}.`);
  return parsed.data;
}

async function importFile(lifetime: Lifetime, path: string, flags: Flags): Promise<number> {
  const file = await readFile(path).catch((error) => {
    throw new SetupError(`Cannot read the file: ${describeError(error)}`);
  });
  if (file.length > MAX_FILE_MIB * 2 ** 20) {
    throw new SetupError(`The file is larger than ${MAX_FILE_MIB} MiB; split it`);
  }
  const { items, badLines, ignoredColumns } = readSheet(file);
  const onBadLine = ({ line, why }: BadLine): void => console.error(`line ${line}: ${why}`);
  if (ignoredColumns.length > 0) console.error(`Ignored columns: ${ignoredColumns.join(', ')}`);
  badLines.forEach(onBadLine);

  const deployment = await joinFor(lifetime, readSettings(process.env, { logLevel: 'silent' }));
  if (!(await deployment.db.schema.withSchema('keylane').hasTable('stock_moves'))) {
    throw new SetupError('The database is not migrated; run keylane migrate');
  }
  const intake = new Intake(deployment);
  lifetime.own({ stop: () => intake.close() });
  const progress = new Progress(flags.dryRun ? 'Checking' : 'Importing', items.length);
  const tally = await importItems({ db: deployment.db, intake }, items, {
    ...flags,
    onBadLine,
    onProgress: (done) => progress.update(done),
  });

  const bad = tally.bad + badLines.length;
  const counted = flags.countedAt ? `${tally.counted} counted, ` : '';
  const summary = `${tally.added} added, ${counted}${tally.unchanged} already there and left alone, ${bad} bad`;
  console.log(flags.dryRun ? `Dry run, nothing was changed. Would be: ${summary}` : summary);
  return bad > 0 ? 1 : 0;
}

export const itemsCommand = new Command('items')
  .summary('import your catalogue')
  .description('Work on many items at once.');

itemsCommand
  .command('import')
  .description(
    'Add the items and variants of a CSV file that do not exist yet. Good items are imported even ' +
      'if others are bad, and it is safe to run again. Needs DATABASE_URL, REDIS_URL and a running worker.',
  )
  .argument(
    '<file>',
    'with the columns sku and stock, and any of variant, perUserLimit, limitGroup, opensAt, closesAt',
  )
  .option('--dry-run', 'check the file and say what would change')
  .option(
    '--counted-at <time>',
    'for stock that exists, take the numbers as a warehouse count at this time',
    timeArgument,
  )
  .action((file: string, flags: Flags) => {
    const lifetime = new Lifetime();
    return lifetime.run(() => importFile(lifetime, file, flags), 130);
  });
