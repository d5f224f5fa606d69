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

/**
 * Splits jobs into those that may go on and those that must wait. A job also waits if it shares a key with an
 * earlier job that waits. The keys of the waiting jobs are added to `waitingKeys`.
 */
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

/**
 * Collects the jobs of each ledger into batches. A job joins its ledger's latest batch, unless that batch is
 * full or a later batch has one of the job's keys. Joining would then let the job overtake on that key.
 */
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
  // A job that fails here may affect the jobs after it, so they are parked and decided once the failure is
  // stored. That applies to every later job, because the real keys of the failed job may be unknown.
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

/** Joins the batches into one transaction, which parks their jobs instead of running them. */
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

/**
 * What a transaction found under its locks. For a batch from the waiting table, `parkedIds` and `parkedKeys`
 * are empty, although its own jobs are parked.
 */
interface Found {
  settledIds: ReadonlySet<string>;
  parkedIds: ReadonlySet<string>;
  parkedKeys: string[];
}

/**
 * Sorts the batch's jobs into those to run, to park and to end. A job that is already settled or parked is
 * left out, except that `parkSettled` parks settled jobs too.
 */
export function sortJobs(batch: Batch, { settledIds, parkedIds, parkedKeys }: Found): Parts {
  // Another worker may have settled or parked a job already. So may an earlier try of this batch, whose reply
  // was lost. Only PostgreSQL knows.
  const isHere = ({ id }: LaneJob): boolean => !parkedIds.has(id);
  const isOpen = (job: LaneJob): boolean => isHere(job) && !settledIds.has(job.id);
  const [run, blocked] = splitWaiting(batch.run.filter(isOpen), () => false, new Set(parkedKeys));
  return {
    run,
    park: [...blocked, ...batch.park.filter(batch.parkSettled ? isHere : isOpen)],
    end: batch.end.filter(({ job }) => isOpen(job)),
  };
}
