import { hash } from 'node:crypto';

export const MAX_LANES = 64;

export interface LaneSet {
  /** 0 to 15. Every id contains it, so it never changes and is never used again. */
  number: number;
  name: string;
}

/** Work that must not delay other work has a family, and so lanes and keys, of its own. */
export interface Family {
  name: string;
  /** N lanes for jobs of one key. */
  singleKey: LaneSet;
  /** One lane for jobs of several keys. */
  multiKey?: LaneSet;
  /** Its keys name people and its results hold secrets, so logs and metrics get no key or job id. */
  privateKeys?: boolean;
  /** Its tasks go straight to the waiting table. `singleKey` then only numbers their ids. */
  laneless?: boolean;
}

/** The family of an operation that names none. */
export const defaultFamily: Family = {
  name: 'operations',
  singleKey: { number: 3, name: 'operations' },
  multiKey: { number: 4, name: 'operations-multi' },
};

/**
 * For chores that no caller waits for. Only a schedule or `job.enqueue` starts these tasks. They
 * need no keys, no pause stops them, and they leave a record only if they fail.
 */
export const backgroundFamily: Family = {
  name: 'background',
  singleKey: { number: 5, name: 'background' },
  laneless: true,
};

/** Where a job goes, whatever the lane count. */
export interface Route {
  set: number;
  /** 16 bits of the key's SHA-1. */
  keyHash: number;
}

export interface Lane {
  name: string;
  family: Family;
  multiKey: boolean;
  /** What `routeCode` gives for the first route that leads to it. */
  code: number;
}

/** In a rush the same key comes thousands of times in a row. */
let lastHashed: { key: string; keyHash: number } | undefined;

export function keyRoute({ singleKey }: Family, key: string): Route {
  if (key !== lastHashed?.key) {
    lastHashed = { key, keyHash: parseInt(hash('sha1', key).slice(0, 4), 16) };
  }
  return { set: singleKey.number, keyHash: lastHashed.keyHash };
}

export function multiKeyRoute({ name, multiKey }: Family): Route {
  if (!multiKey) throw new Error(`A ${name} job takes exactly one key`);
  return { set: multiKey.number, keyHash: 0 };
}

/** A route as one number, which is how PostgreSQL holds it. */
export function routeCode({ set, keyHash }: Route): number {
  return (set << 16) | keyHash;
}

/**
 * Keys share advisory locks, because PostgreSQL's lock table is small. Most lane counts divide this
 * number. Each stripe then lies within one lane, so lanes of one key never wait for each other.
 */
const STRIPES = 960;

/** The locks that cover these keys, in the order in which they must be taken. */
export function stripesOf(family: Family, keys: string[]): number[] {
  const stripes = keys.map((key) => {
    const { set, keyHash } = keyRoute(family, key);
    return routeCode({ set, keyHash: keyHash % STRIPES });
  });
  return [...new Set(stripes)].sort((a, b) => a - b);
}

/** How many lanes a set has. While that changes, `next` or `last` is the other count in use. */
export interface LaneCounts {
  lanes: number;
  next?: number;
  last?: number;
}

/** The lanes of a deployment, and which of them a route leads to. */
export class LaneMap {
  /** By set number. While the count changes, they are the lanes of the higher count. */
  readonly all: Lane[];
  readonly count: number;
  /** The other count, while the count changes. A key may then have jobs in two lanes of a set. */
  readonly otherCount?: number;
  private readonly sets: Lane[][] = [];

  constructor(families: readonly Family[], counts: number | LaneCounts) {
    const { lanes, next, last }: LaneCounts = typeof counts === 'number' ? { lanes: counts } : counts;
    this.count = lanes;
    this.otherCount = next ?? last;
    const length = Math.max(lanes, this.otherCount ?? 0);
    for (const family of families) {
      const { singleKey, multiKey } = family;
      this.addSet(family, singleKey, Array.from({ length }, (_, index) => `${singleKey.name}-${index}`));
      if (multiKey) this.addSet(family, multiKey, [multiKey.name]);
    }
    this.all = this.sets.flat();
  }

  /** Undefined for a route that has no lane here. */
  of({ set, keyHash }: Route, count = this.count): Lane | undefined {
    const lanes = this.sets[set];
    return lanes?.[keyHash % Math.min(count, lanes.length)];
  }

  /** Every lane that may hold a job of this route. */
  mayHold(route: Route): Lane[] {
    return [...new Set([this.of(route), this.of(route, this.otherCount)])].flatMap((lane) => lane ?? []);
  }

  ofFamily({ name }: Family): Lane[] {
    return this.all.filter(({ family }) => family.name === name);
  }

  ofKey(family: Family, key: string): Lane {
    return this.of(keyRoute(family, key)) as Lane;
  }

  private addSet(family: Family, set: LaneSet, names: string[]): void {
    if (this.sets[set.number]) throw new Error(`The lane set ${set.name} has the number of another`);
    this.sets[set.number] = names.map((name, keyHash) => ({
      name,
      family,
      multiKey: set === family.multiKey,
      code: routeCode({ set: set.number, keyHash }),
    }));
  }
}
