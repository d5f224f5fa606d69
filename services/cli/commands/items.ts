import { readFile } from 'node:fs/promises';
import { Command, InvalidArgumentError } from 'commander';
import { Intake } from '../../../shared/engine/intake/intake';
import { readSettings } from '../../../shared/features';
import { pastTime } from '../../../shared/features/shop/inventory/counting';
import type { ImportOptions, Tally } from '../../../shared/features/shop/item-import/import';
import { importItems } from '../../../shared/features/shop/item-import/import';
import type { NamedColumns } from '../../../shared/features/shop/item-import/layout';
import { FIELDS } from '../../../shared/features/shop/item-import/layout';
import type { Remark } from '../../../shared/features/shop/item-import/remarks';
import { listed } from '../../../shared/features/shop/item-import/remarks';
import type { Sheet } from '../../../shared/features/shop/item-import/sheet';
import { readSheet } from '../../../shared/features/shop/item-import/sheet';
import { describeError } from '../../../shared/platform/logs/logger';
import { SetupError } from '../../../shared/platform/settings/variables';
import { joinFor } from '../join';
import { Lifetime } from '../lifetime';
import { Progress } from '../progress';

/** The file is read whole, since the rows of one item may lie anywhere in it. */
const MAX_FILE_MIB = 64;

/** On a terminal, a line must first erase the progress bar, which has no line end. */
const ERASE_BAR = process.stderr.isTTY ? '\r\x1b[K' : '';

interface Flags extends Pick<ImportOptions, 'dryRun' | 'countedAt' | 'add'> {
  column?: NamedColumns;
  location?: string[];
}

function timeArgument(text: string): string {
  const parsed = pastTime.safeParse(text);
  if (!parsed.success) throw new InvalidArgumentError(`It ${parsed.error.issues[0]?.message}.`);
  return parsed.data;
}

function columnArgument(text: string, earlier: NamedColumns = {}): NamedColumns {
  const [, name = '', heading] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  const field = FIELDS.find((each) => each.toLowerCase() === name.trim().toLowerCase());
  if (!field) {
    throw new InvalidArgumentError(`It must be field=heading, with one of ${FIELDS.join(', ')}.`);
  }
  return { ...earlier, [field]: [...(earlier[field] ?? []), ...(heading ? [heading] : [])] };
}

async function openSheet(path: string, flags: Flags): Promise<Sheet> {
  const file = await readFile(path).catch((error) => {
    throw new SetupError(`Cannot read the file: ${describeError(error)}`);
  });
  if (file.length > MAX_FILE_MIB * 2 ** 20) {
    throw new SetupError(`The file is larger than ${MAX_FILE_MIB} MiB; split it`);
  }
  const { column: columns, location: locations, countedAt } = flags;
  return readSheet(file, { columns, locations, isCount: countedAt !== undefined });
}

/**
 * The report is printed after the lines that were added, so that a long list of those cannot hide
 * it.
 */
async function report(sheet: Sheet, badLines: Remark[]): Promise<void> {
  const { format, locations, ignoredColumns, notes } = sheet;
  if (format) console.error(`Read as ${format}`);
  if (locations.length === 1) console.error(`Stock is that of the location ${listed(locations)}`);
  if (locations.length > 1) {
    console.error(
      `Stock is the sum over the locations ${listed(locations)}; --location chooses among them`,
    );
  }
  if (ignoredColumns.length > 0) console.error(`Ignored columns: ${ignoredColumns.join(', ')}`);
  for (const { line, why } of [...notes, ...badLines.toSorted((a, b) => a.line - b.line)]) {
    console.error(`line ${line}: ${why}`);
  }
  // A pipe takes a long report slowly, and the process must not exit before it has all of it.
  await new Promise((resolve) => process.stderr.write('', resolve));
}

async function importSheet(
  lifetime: Lifetime,
  sheet: Sheet,
  flags: Flags,
  badLines: Remark[],
): Promise<Tally> {
  if (sheet.items.length === 0) throw new SetupError('No row of the file can be imported');
  const deployment = await joinFor(lifetime, readSettings(process.env, { logLevel: 'silent' }));
  if (!(await deployment.db.schema.withSchema('keylane').hasTable('stock_moves'))) {
    throw new SetupError('The database is not migrated; run keylane migrate');
  }
  const intake = new Intake(deployment);
  lifetime.own({ stop: () => intake.close() });
  const progress = new Progress(flags.dryRun ? 'Checking' : 'Importing', sheet.items.length);
  const verb = flags.dryRun ? 'would add' : 'added';
  return importItems({ db: deployment.db, intake }, sheet, {
    ...flags,
    onAdded(sku, { line, variant }) {
      const name = JSON.stringify(sku) + (variant ? `, variant ${JSON.stringify(variant)}` : '');
      console.error(`${ERASE_BAR}line ${line}: ${verb} ${name}`);
    },
    onBadLine: (bad) => badLines.push(bad),
    onProgress: (done) => progress.update(done),
  });
}

async function importFile(lifetime: Lifetime, path: string, flags: Flags): Promise<number> {
  const sheet = await openSheet(path, flags);
  const badLines = [...sheet.badLines];
  const tally = await importSheet(lifetime, sheet, flags, badLines).finally(() =>
    report(sheet, badLines),
  );
  const counted = flags.countedAt ? `${tally.counted} counted, ` : '';
  const summary = `${tally.added} added, ${counted}${tally.unchanged} already there and left alone, ${badLines.length} bad`;
  console.log(flags.dryRun ? `Dry run, nothing was changed. Would be: ${summary}` : summary);
  return badLines.length > 0 ? 1 : 0;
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
    'an export of Shopify, Square or WooCommerce, or a sheet with the columns sku and stock, and ' +
      'any of variant, perUserLimit, limitGroup, opensAt, closesAt',
  )
  .option('--dry-run', 'check the file and say what would change')
  .option(
    '--counted-at <time>',
    'take the numbers as a warehouse count at this time, and add nothing',
    timeArgument,
  )
  .option('--add', 'let a count also add the items and variants that it does not know')
  .option(
    '--column <field=heading>',
    'read a field from this column, as in sku="Item code"; repeat it for other fields',
    columnArgument,
  )
  .option(
    '--location <name>',
    'read only the stock at this location; repeat it for several (default: all, added up)',
    (name: string, earlier: string[] = []) => [...earlier, name],
  )
  .action((file: string, flags: Flags) => {
    const lifetime = new Lifetime();
    return lifetime.run(() => importFile(lifetime, file, flags), 130);
  });
