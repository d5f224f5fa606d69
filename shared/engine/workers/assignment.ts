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
 * Maps each lane to the id of the worker that should own it. Every worker computes the same answer from the
 * same roster. While two workers see different rosters, the lane's lock and the fence allow only one owner.
 */
export function assignLanes(members: Candidate[]): Map<string, string | undefined> {
  const workers = members.flatMap(({ id, work }) => (work ? { id, ...work } : []));
  const lanes = [...new Set(workers.flatMap(({ serves }) => serves))].sort();
  return new Map(
    // Sorting puts the lanes of one set, such as `sales-*`, next to each other. Dealing them out in turn
    // therefore spreads each set over the workers.
    lanes.map((lane, index) => {
      const serving = workers.filter(({ serves }) => serves.includes(lane));
      const able = preferring(serving, (worker) => worker.reachesDatabase);
      // Prefer the workers that have every operation whose jobs name only an id, because only they can look
      // up the keys of such jobs. Any other job can be parked by a worker that does not know its operation.
      const needed = able.flatMap((worker) => worker.namingIds);
      const fit = preferring(able, ({ namingIds }) =>
        needed.every((name) => namingIds.includes(name)),
      );
      return [lane, fit[index % fit.length]?.id];
    }),
  );
}
