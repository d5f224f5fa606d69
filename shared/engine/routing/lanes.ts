import { hash } from 'node:crypto';

export const MAX_LANES = 64;

/** The lanes of a family that take one kind of job, such as `sales-0` to `sales-3` for jobs of one key. */
export interface LaneSet {
  /** From 0 to 15. Stored ids contain this number, so it must never change or be given to another set. */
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
  /**
   * True if the family's keys name people and its results hold secrets. Logs and metrics then leave out its
   * keys and job ids.
   */
  privateKeys?: boolean;
  /**
   * True if the family's tasks go straight to the waiting table. `singleKey` then only gives the set number
   * for their ids.
   */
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
  /** The lowest `routeCode` of the routes that lead to this lane. SQL finds an entry's lane by it. */
  code: number;
}

/** The last hash is kept, because in a rush the same key comes thousands of times in a row. */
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
 * Keys share advisory locks, called stripes, because PostgreSQL's lock table is too small for a lock on
 * each key. Most lane counts divide this number. All the keys of a stripe then belong to one lane, so two
 * single-key lanes never wait for the same lock.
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

/**
 * How many lanes a single-key set has. Requests are sent by `lanes`. During a change, `next` is the new
 * count until requests are sent by it. After that, `last` is the old count until its jobs have left the
 * lanes.
 */
export interface LaneCounts {
  lanes: number;
  next?: number;
  last?: number;
}

/** The lanes of a deployment, and which of them a route leads to. */
export class LaneMap {
  /** Every lane, sorted by set number. While the count changes, these are the lanes of the higher count. */
  readonly all: Lane[];
  readonly count: number;
  /** The other count, while the count changes. A key may then have jobs in two lanes of a set. */
  readonly otherCount?: number;
  private readonly sets: Lane[][] = [];

  constructor(families: readonly Family[], counts: number | LaneCounts) {
    const { lanes, next, last }: LaneCounts =
      typeof counts === 'number' ? { lanes: counts } : counts;
    this.count = lanes;
    this.otherCount = next ?? last;
    const length = Math.max(lanes, this.otherCount ?? 0);
    for (const family of families) {
      const { singleKey, multiKey } = family;
      this.addSet(
        family,
        singleKey,
        Array.from({ length }, (_, index) => `${singleKey.name}-${index}`),
      );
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
    return [...new Set([this.of(route), this.of(route, this.otherCount)])].flatMap(
      (lane) => lane ?? [],
    );
  }

  ofFamily({ name }: Family): Lane[] {
    return this.all.filter(({ family }) => family.name === name);
  }

  ofKey(family: Family, key: string): Lane {
    return this.of(keyRoute(family, key)) as Lane;
  }

  private addSet(family: Family, set: LaneSet, names: string[]): void {
    if (this.sets[set.number])
      throw new Error(`The lane set ${set.name} has the number of another`);
    this.sets[set.number] = names.map((name, keyHash) => ({
      name,
      family,
      multiKey: set === family.multiKey,
      code: routeCode({ set: set.number, keyHash }),
    }));
  }
}
