import type { JobEnding } from '../operations/operation';
import type { Batch, Imposed, LaneJob } from './ports';

export type Parts = Pick<Batch, 'run' | 'park' | 'end'>;

export interface BatchingRules {
  ledgerOf(job: LaneJob): object | undefined;
  mustPark(job: LaneJob): boolean;
  /** Job id to the ending that it gets without running. */
  imposed: ReadonlyMap<string, JobEnding>;
  batchSize: number;
}

/** Splits jobs into those that may go on and those that wait. A job waits behind any that does. */
export function splitWaiting(
  jobs: LaneJob[],
  waits: (job: LaneJob) => boolean,
  waitingKeys: Set<string>,
): [going: LaneJob[], waiting: LaneJob[]] {
  const going: LaneJob[] = [];
  const waiting: LaneJob[] = [];
  for (const job of jobs) {
    if (waits(job) || job.keys.some((key) => waitingKeys.has(key))) {
      waiting.push(job);
      for (const key of job.keys) waitingKeys.add(key);
    } else going.push(job);
  }
  return [going, waiting];
}

/** A group is closed early only where another ledger touches one of its keys. */
function groupByLedger(jobs: LaneJob[], rules: BatchingRules): LaneJob[][] {
  const groups: LaneJob[][] = [];
  const groupOfLedger = new Map<unknown, number>();
  const lastGroupOfKey = new Map<string, number>();
  for (const job of jobs) {
    const ledger = rules.ledgerOf(job);
    const open = groupOfLedger.get(ledger) ?? -1;
    const fits =
      (groups[open]?.length ?? Infinity) < rules.batchSize &&
      job.keys.every((key) => (lastGroupOfKey.get(key) ?? -1) <= open);
    const index = fits ? open : groups.push([]) - 1;
    groups[index]?.push(job);
    groupOfLedger.set(ledger, index);
    for (const key of job.keys) lastGroupOfKey.set(key, index);
  }
  return groups;
}

/** Cuts merged jobs into transactions which, run one after another, keep every key in order. */
export function cutIntoBatches(merged: LaneJob[], rules: BatchingRules): Parts[] {
  const seen = new Set<string>();
  const end: Imposed[] = [];
  // These are decided once the failure is stored, since it may bear on them. Its real keys may be unknown.
  const behindFailure = new Set<LaneJob>();
  const jobs = merged.filter((job) => {
    if (seen.has(job.id)) return false;
    seen.add(job.id);
    const ending = rules.imposed.get(job.id);
    if (ending) end.push({ job, ending });
    else if (end.length > 0) behindFailure.add(job);
    return !ending;
  });
  const [run, park] = splitWaiting(
    jobs,
    (job) => !rules.ledgerOf(job) || rules.mustPark(job) || behindFailure.has(job),
    new Set(),
  );
  const groups = groupByLedger(run, rules);
  const last = { run: groups.pop() ?? [], park, end };
  return [...groups.map((group) => ({ run: group, park: [], end: [] })), last];
}

/** One transaction that runs none of these. */
export function parkAll(batches: Parts[]): Parts {
  return {
    run: [],
    park: batches.flatMap(({ run, park }) => [...run, ...park]),
    end: batches.flatMap(({ end }) => end),
  };
}

/** The keys that have at least `least` of these jobs. */
export function crowdedKeys(jobs: LaneJob[], least: number): string[] {
  const counts = new Map<string, number>();
  for (const { keys } of jobs) for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].flatMap(([key, count]) => (count >= least ? key : []));
}

/** What a transaction found, under its locks. One from the waiting table finds nothing parked. */
interface Found {
  settledIds: ReadonlySet<string>;
  parkedIds: ReadonlySet<string>;
  parkedKeys: string[];
}

/** What the transaction is to do with the batch's jobs. The rest need nothing. */
export function sortJobs(batch: Batch, { settledIds, parkedIds, parkedKeys }: Found): Parts {
  // Only PostgreSQL knows whether another worker, or a try whose reply was lost, got there first.
  const isHere = ({ id }: LaneJob): boolean => !parkedIds.has(id);
  const isOpen = (job: LaneJob): boolean => isHere(job) && !settledIds.has(job.id);
  const [run, blocked] = splitWaiting(batch.run.filter(isOpen), () => false, new Set(parkedKeys));
  return {
    run,
    park: [...blocked, ...batch.park.filter(batch.parkSettled ? isHere : isOpen)],
    end: batch.end.filter(({ job }) => isOpen(job)),
  };
}
