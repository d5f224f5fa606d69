import type { Intake } from '../../../engine/intake/intake';
import type { Operation } from '../../../engine/operations/operation';
import type { Database } from '../../../platform/postgres/connect';
import { SetupError } from '../../../platform/settings/variables';
import { countStock } from '../inventory/counting';
import { findItems } from '../inventory/items';
import type { Item } from '../inventory/stock';
import { addVariant, createItem } from '../inventory/stocking';
import type { BadLine, SheetItem, SheetStock } from './sheet';

const ITEMS_PER_STEP = 1000;
const JOB_WAIT_MS = 30_000;
const ACTOR = 'keylane items import';

/** What became of the good lines of a file, or in a dry run what would. */
export type Tally = Record<'added' | 'counted' | 'unchanged' | 'bad', number>;

export interface ImportOptions {
  dryRun?: boolean;
  /** Takes the file's numbers as a count at this time, for stock that exists. */
  countedAt?: string;
  onBadLine(bad: BadLine): void;
  onProgress(itemsDone: number): void;
}

/** One job, or none, and the lines that it stands for. */
interface Step {
  lines: SheetStock[];
  effect: keyof Tally;
  job?: { operation: Operation; input: object };
  why?: string;
}

/** Stock that exists is never set from the file, or a second run would bring back what was sold. */
function stepsFor({ sku, rules, stock }: SheetItem, known?: Item, countedAt?: string): Step[] {
  if (!known) {
    const variants = stock.map(({ variant: name, stock }) => ({ name, stock }));
    const supply = stock[0]?.variant ? { variants } : { stock: stock[0]?.stock };
    const job = { operation: createItem, input: { sku, ...supply, ...rules } };
    return [{ lines: stock, effect: 'added', job }];
  }
  return stock.map((each): Step => {
    const { variant, stock: units } = each;
    const lines = [each];
    const existing = known.stock.get(variant ?? '');
    if (!existing && (!variant || known.stock.has(''))) {
      const why = `variant: the item exists ${variant ? 'without' : 'with'} variants`;
      return { lines, effect: 'bad', why };
    }
    if (!existing) {
      const job = { operation: addVariant, input: { sku, name: variant, stock: units } };
      return { lines, effect: 'added', job };
    }
    if (!countedAt) return { lines, effect: 'unchanged' };
    const age = Number(existing.countedAt) - Date.parse(countedAt);
    if (age === 0 && existing.counted === units) return { lines, effect: 'unchanged' };
    if (age >= 0) return { lines, effect: 'bad', why: 'stock: has a count that is no older' };
    const job = { operation: countStock, input: { sku, variant, unsold: units, countedAt } };
    return { lines, effect: 'counted', job };
  });
}

async function run(intake: Intake, step: Step): Promise<Step> {
  if (!step.job) return step;
  const { operation, input } = step.job;
  const job = await intake.submit(operation, input, { actor: ACTOR, waitMs: JOB_WAIT_MS });
  if (job.status === 'succeeded') return step;
  if (job.status === 'queued') {
    throw new SetupError(
      `Line ${step.lines[0]?.line} is still queued after ${JOB_WAIT_MS / 1000} s. ` +
        'See that a worker runs and no lane is paused, then import the file again.',
    );
  }
  const why = job.status === 'rejected' ? job.reason : job.error;
  // Another import, or what an interrupted one left in line, came first.
  return why === 'already_exists'
    ? { ...step, effect: 'unchanged' }
    : { ...step, effect: 'bad', why };
}

/** Each change is an ordinary job, so it takes its turn in a sale, and has its event and trail. */
export async function importItems(
  { db, intake }: { db: Database; intake: Intake },
  items: SheetItem[],
  options: ImportOptions,
): Promise<Tally> {
  const tally: Tally = { added: 0, counted: 0, unchanged: 0, bad: 0 };
  for (let from = 0; from < items.length; from += ITEMS_PER_STEP) {
    const part = items.slice(from, from + ITEMS_PER_STEP);
    const found = await findItems(
      db,
      part.map(({ sku }) => sku),
    );
    const known = new Map(found.map((item) => [item.sku, item]));
    const planned = part.flatMap((item) => stepsFor(item, known.get(item.sku), options.countedAt));
    for (let first = 0; first < planned.length; first += ITEMS_PER_STEP) {
      const steps = planned.slice(first, first + ITEMS_PER_STEP);
      const done = options.dryRun
        ? steps
        : await Promise.all(steps.map((each) => run(intake, each)));
      for (const { lines, effect, why } of done) {
        tally[effect] += lines.length;
        if (why) for (const { line } of lines) options.onBadLine({ line, why });
      }
    }
    options.onProgress(from + part.length);
  }
  return tally;
}
