import type { Intake } from '../../../engine/intake/intake';
import type { Database } from '../../../platform/postgres/connect';
import { SetupError } from '../../../platform/settings/variables';
import { findItems } from '../inventory/items';
import type { SheetStock } from './items';
import { findLookAlikes, likenessOf } from './look-alikes';
import type { Effect, Intent, Step } from './plan';
import { stepsFor } from './plan';
import type { Remark } from './remarks';
import { remark } from './remarks';
import type { Sheet } from './sheet';

const ITEMS_PER_STEP = 1000;
const JOB_WAIT_MS = 30_000;
const ACTOR = 'keylane items import';

/** What became of the good lines of a file, or in a dry run what would. */
export type Tally = Record<Effect, number>;

export interface ImportOptions extends Intent {
  dryRun?: boolean;
  onAdded(sku: string, added: SheetStock): void;
  onBadLine(bad: Remark): void;
  onProgress(itemsDone: number): void;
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
  { items, skus }: Sheet,
  options: ImportOptions,
): Promise<Tally> {
  const tally: Tally = { added: 0, counted: 0, unchanged: 0, bad: 0 };
  const lookAlikes = await findLookAlikes(db, skus);
  for (let from = 0; from < items.length; from += ITEMS_PER_STEP) {
    const part = items.slice(from, from + ITEMS_PER_STEP);
    const found = await findItems(
      db,
      part.map(({ sku }) => sku),
    );
    const known = new Map(found.map((item) => [item.sku, item]));
    const planned = part.flatMap((item) => {
      const stored = {
        known: known.get(item.sku),
        lookAlike: lookAlikes.get(likenessOf(item.sku)),
      };
      return stepsFor(item, stored, options);
    });
    for (let first = 0; first < planned.length; first += ITEMS_PER_STEP) {
      const steps = planned.slice(first, first + ITEMS_PER_STEP);
      const done = options.dryRun
        ? steps
        : await Promise.all(steps.map((each) => run(intake, each)));
      for (const { sku, lines, effect, why } of done) {
        tally[effect] += lines.length;
        for (const each of lines) {
          if (effect === 'added') options.onAdded(sku, each);
          if (why) options.onBadLine(remark(each.line, sku, why));
        }
      }
    }
    options.onProgress(from + part.length);
  }
  return tally;
}
