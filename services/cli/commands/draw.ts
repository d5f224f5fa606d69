import { once } from 'node:events';
import { readFile, stat } from 'node:fs/promises';
import { Command } from 'commander';
import { databaseVariables } from '../../../shared/engine/stores/settings';
import type { DrawFile } from '../../../shared/features/shop/waitlist/draw-file';
import {
  faultsOfDraw,
  hexDigest,
  parseDrawFile,
  rankOf,
} from '../../../shared/features/shop/waitlist/draw-file';
import { listDrawEntries, MAX_INTEGER } from '../../../shared/features/shop/waitlist/draws';
import { identifier } from '../../../shared/platform/input/fields';
import { MAX_PAGE_SIZE } from '../../../shared/platform/input/paging';
import { parseShape } from '../../../shared/platform/input/parse';
import { createLogger, describeError } from '../../../shared/platform/logs/logger';
import { connectDatabase } from '../../../shared/platform/postgres/connect';
import { readVariables, SetupError } from '../../../shared/platform/settings/variables';
import { countArgument } from '../arguments';
import { Lifetime } from '../lifetime';

/** About two million entrants. The whole file is read into memory. */
const MAX_FILE_MIB = 256;
const FAULTS_SHOWN = 20;

async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** Prints the draw page by page, with one entrant on each line. */
async function exportDraw(
  lifetime: Lifetime,
  asked: { sku: string; number: number },
  withNames: boolean,
): Promise<void> {
  const settings = readVariables(databaseVariables, process.env);
  const db = connectDatabase({ ...settings, patient: true }, createLogger('silent'));
  lifetime.own({ stop: () => db.destroy() });
  let cursor: string | undefined;
  do {
    const { draw, data, nextCursor } = await listDrawEntries(db, asked, {
      limit: MAX_PAGE_SIZE,
      cursor,
    });
    const heading = `{"sku":${JSON.stringify(asked.sku)},"draw":${JSON.stringify(draw)},"data":[`;
    const lines = data.map((each) => JSON.stringify(withNames ? each : { ...each, userId: null }));
    await print(`${cursor ? ',' : heading}\n${lines.join(',\n')}`);
    cursor = nextCursor ?? undefined;
  } while (cursor);
  await print('\n]}\n');
}

async function readDrawFile(path: string): Promise<DrawFile> {
  try {
    if ((await stat(path)).size > MAX_FILE_MIB * 2 ** 20) {
      throw new Error(`it is larger than ${MAX_FILE_MIB} MiB`);
    }
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
    return parseDrawFile(JSON.parse(text));
  } catch (error) {
    throw new SetupError(
      `Cannot read the file as a draw in JSON and UTF-8: ${describeError(error)}`,
    );
  }
}

async function verifyDraw(
  path: string,
  given: { seedHash?: string; user?: string },
): Promise<number> {
  const publishedHash = parseShape(hexDigest.optional(), given.seedHash, '--seed-hash');
  const userId = parseShape(identifier.optional(), given.user, '--user');
  const file = await readDrawFile(path);
  const faults = faultsOfDraw(file, publishedHash);
  if (faults.length > 0) {
    console.log(`The draw is NOT valid. Faults: ${faults.length}`);
    for (const fault of faults.slice(0, FAULTS_SHOWN)) console.log(`  ${fault}`);
    return 1;
  }
  const unnamed = file.data.filter((each) => !each.userId).length;
  console.log(`The draw is valid. Entrants: ${file.data.length}`);
  if (unnamed > 0) console.log(`Without a name, so that only their order was checked: ${unnamed}`);
  if (file.draw.partial) console.log('The record is partial: some entrants may be missing.');
  if (!publishedHash) {
    console.log(`Check that this hash was published before the opening: ${file.draw.seedHash}`);
  }
  if (userId === undefined) return 0;
  const rank = rankOf(file, userId);
  console.log(`${JSON.stringify(userId)} ${rank ? `has rank ${rank}` : 'is NOT in this draw'}.`);
  return rank ? 0 : 1;
}

export const drawCommand = new Command('draw')
  .summary('publish a draw, or verify a published one')
  .description("Write a raffle's record to a file, and check such a file.");

drawCommand
  .command('export')
  .description(
    "Print a draw's seed and every entrant's ticket and rank as JSON. Needs DATABASE_URL.",
  )
  .argument('<sku>', 'the item')
  .argument('<number>', 'the number of its draw, from 1', countArgument(1, MAX_INTEGER))
  .option('--no-names', 'leave out the user ids; each entrant can still find their own ticket')
  .action((sku: string, number: number, { names }: { names: boolean }) => {
    const lifetime = new Lifetime();
    return lifetime.run(
      () => exportDraw(lifetime, { sku: parseShape(identifier, sku, 'sku'), number }, names),
      130,
    );
  });

drawCommand
  .command('verify')
  .description(
    'Check that the seed has its hash, that each ticket follows from the seed, and that the ranks ' +
      'follow the tickets. It needs no store and no setting, and exits 0 only if all of that holds.',
  )
  .argument('<file>', 'as keylane draw export wrote it')
  .option('--seed-hash <hex>', 'the hash that was published before the opening')
  .option('--user <id>', 'also find the rank of this entrant')
  .action((file: string, options: { seedHash?: string; user?: string }) =>
    new Lifetime().run(() => verifyDraw(file, options), 130),
  );
