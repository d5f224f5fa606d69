import type { Envelope, LaneHead } from './ports';

export interface Heads {
  /** The lanes that were read. */
  byLane: ReadonlyMap<string, LaneHead>;
  /** Whether the head of a lane that the envelope has marked has all that lies within the mark. */
  covers(envelope: Envelope, lane: string): boolean;
}

/**
 * Merges the heads of a family's lanes into one order, in which each job comes after every job
 * within its marks that shares a key with it. It takes all it can of the `own` lanes, and of the
 * others only what those have to wait for. From each lane it takes a first part, in order. It takes
 * nothing from an `unreadable` envelope on, since the keys of that envelope are not known.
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
    // Two APIs may add their envelopes in the other order than they numbered them. Whatever stands
    // behind an envelope with a higher number was added after the mark was read.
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

  // In turn, so that a quiet lane does not wait behind all of a busy one.
  for (let moving = own; moving.length > 0;) moving = moving.filter(takeNext);
  return merged;
}
