import { hash } from 'node:crypto';

export const MAX_LANES = 64;

/** Work that must not delay other work has a family, and so lanes and keys, of its own. */
export type Family = 'sales' | 'verifications' | 'operations';

export interface LaneSet {
  name: string;
  family: Family;
  /** One lane for the family's jobs of several keys, which keeps those in order too. */
  crossing: boolean;
}

/** A set's index is part of every id ever issued: append, never reorder. */
export const LANE_SETS: readonly LaneSet[] = [
  { name: 'sales', family: 'sales', crossing: false },
  { name: 'checkouts', family: 'sales', crossing: true },
  { name: 'verifications', family: 'verifications', crossing: false },
  { name: 'operations', family: 'operations', crossing: false },
  { name: 'operations-multi', family: 'operations', crossing: true },
];

/** Where a job goes, whatever the lane count. */
export interface Route {
  set: number;
  /** 16 bits of the key's SHA-1. */
  keyHash: number;
}

export interface Lane extends Omit<LaneSet, 'name'> {
  name: string;
}

function setIndex(family: Family, crossing: boolean): number {
  const index = LANE_SETS.findIndex((set) => set.family === family && set.crossing === crossing);
  if (index < 0) throw new Error(`A ${family} job takes exactly one key`);
  return index;
}

/** In a rush the same key comes thousands of times in a row. */
let lastHashed: { key: string; keyHash: number } | undefined;

export function keyRoute(family: Family, key: string): Route {
  if (key !== lastHashed?.key)
    lastHashed = { key, keyHash: parseInt(hash('sha1', key).slice(0, 4), 16) };
  return { set: setIndex(family, false), keyHash: lastHashed.keyHash };
}

export function crossingRoute(family: Family): Route {
  return { set: setIndex(family, true), keyHash: 0 };
}

export function laneName({ set, keyHash }: Route, laneCount: number): string {
  const { name, crossing } = LANE_SETS[set] as LaneSet;
  return crossing ? name : `${name}-${keyHash % laneCount}`;
}

export function allLanes(laneCount: number): Lane[] {
  return LANE_SETS.flatMap((laneSet, set) =>
    Array.from({ length: laneSet.crossing ? 1 : laneCount }, (_, keyHash) => ({
      ...laneSet,
      name: laneName({ set, keyHash }, laneCount),
    })),
  );
}

const STRIPES_PER_LANE = 16;

/**
 * The PostgreSQL advisory lock that covers a key. Keys share stripes because PostgreSQL's lock
 * table is small; a stripe lies within one lane, so single-key lanes never wait for each other.
 */
export function stripeOf(family: Family, key: string, laneCount: number): number {
  const { set, keyHash } = keyRoute(family, key);
  return (set << 16) | (keyHash % (laneCount * STRIPES_PER_LANE));
}
