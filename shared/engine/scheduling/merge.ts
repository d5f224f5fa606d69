import type { Envelope, LaneHead } from './ports';

export interface Heads {
  /** The lanes that were read. */
  byLane: ReadonlyMap<string, LaneHead>;
  /** Whether the head of `lane` has every envelope that lies within this envelope's mark on that lane. */
  covers(envelope: Envelope, lane: string): boolean;
}

/**
 * Merges the heads of a family's lanes into one order, in which each job comes after every job within its
 * marks that shares a key with it. For example, a checkout of A and B with the mark 7 on `sales-2` comes
 * after the purchases of A in that lane's envelopes up to number 7. The merge takes as much as it can from
 * the `own` lanes. From other lanes it takes only what the own lanes must wait for. It never skips an
 * envelope of a lane. So a lane stops at an `unreadable` envelope, whose keys are not known.
 */
export function mergeHeads(
  heads: Heads,
  own: string[],
  unreadable: (envelope: Envelope) => boolean,
): Envelope[] {
  const merged: Envelope[] = [];
  const taken = new Map<string, number>();
  const entered = new Set<string>();
  const keySets = new Map<Envelope, Set<string>>();

  const keysOf = (envelope: Envelope): Set<string> => {
    const keys = keySets.get(envelope) ?? new Set(envelope.jobs.flatMap((job) => job.keys));
    keySets.set(envelope, keys);
    return keys;
  };
  const mustFollow = (later: Envelope, earlier: Envelope): boolean =>
    unreadable(earlier) || [...keysOf(later)].some((key) => keysOf(earlier).has(key));

  const passMark = (envelope: Envelope, lane: string, mark: number): boolean => {
    if (!heads.covers(envelope, lane)) return false;
    const all = (heads.byLane.get(lane) as LaneHead).envelopes;
    // A lane is not always sorted by number, since two APIs may add their envelopes in the opposite order to
    // their numbers. The search can still stop at the first number above the mark. Every envelope behind that
    // one was added after the mark was read, so its jobs were not accepted earlier.
    const end = all.findIndex(({ number }) => number > mark);
    const within = all.slice(taken.get(lane), end < 0 ? undefined : end);
    const needed = within.slice(0, within.findLastIndex((each) => mustFollow(envelope, each)) + 1);
    return needed.every(() => takeNext(lane));
  };

  const takeNext = (lane: string): boolean => {
    const index = taken.get(lane) ?? 0;
    const envelope = heads.byLane.get(lane)?.envelopes[index];
    if (!envelope || entered.has(lane) || unreadable(envelope)) return false;
    entered.add(lane);
    const ready = Object.entries(envelope.marks).every(([other, mark]) =>
      passMark(envelope, other, mark),
    );
    entered.delete(lane);
    if (ready) {
      merged.push(envelope);
      taken.set(lane, index + 1);
    }
    return ready;
  };

  // The lanes give one envelope each in turn, so that a quiet lane does not wait for the whole of a busy
  // lane.
  for (let moving = own; moving.length > 0;) moving = moving.filter(takeNext);
  return merged;
}
