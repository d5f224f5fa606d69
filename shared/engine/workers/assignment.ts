import type { WorkerReport } from '../membership/roster';

function preferring<T>(candidates: T[], fits: (candidate: T) => boolean): T[] {
  const fitting = candidates.filter(fits);
  return fitting.length > 0 ? fitting : candidates;
}

export interface Candidate {
  id: string;
  work?: Pick<WorkerReport, 'reachesDatabase' | 'namingIds' | 'serves'>;
}

/**
 * Lane to the id of the worker that should own it. Every worker computes the same answer from the
 * same roster; where they briefly differ, the lock and the fence decide.
 */
export function assignLanes(members: Candidate[]): Map<string, string | undefined> {
  const workers = members.flatMap(({ id, work }) => (work ? { id, ...work } : []));
  const lanes = [...new Set(workers.flatMap(({ serves }) => serves))].sort();
  return new Map(
    // Neighbouring lanes belong to one set, so dealing them out in turn spreads each set.
    lanes.map((lane, index) => {
      const serving = workers.filter(({ serves }) => serves.includes(lane));
      const able = preferring(serving, (worker) => worker.reachesDatabase);
      // Any other job can be parked by a worker that does not know it.
      const needed = able.flatMap((worker) => worker.namingIds);
      const fit = preferring(able, ({ namingIds }) =>
        needed.every((name) => namingIds.includes(name)),
      );
      return [lane, fit[index % fit.length]?.id];
    }),
  );
}
