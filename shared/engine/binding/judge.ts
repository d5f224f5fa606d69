// The rules of the binding, as pure functions. binding.ts says what the binding protects against.
// In this folder, a "run" is the time from one start of the PostgreSQL server to the next, and a "rival" is
// another store that may still be in use with one of these two.

/** PostgreSQL's half of the binding. Times are by Redis's clock, in milliseconds. */
export interface DatabaseSide {
  deployment: string;
  /** True if the database was restored from a dump, or was created as a copy of another database. */
  copied: boolean;
  /** The id of the queues that the database is bound to. Null until it is first bound. */
  queues: string | null;
  /** The addresses of Redis at which processes have found those queues. */
  addresses: string[];
  /** Names the server's current run. It changes with a restart or a failover. */
  run: string;
  /** Whether the binding has been confirmed in this run. No batch can commit until it has. */
  runConfirmed: boolean;
  /** When a process last saw this database together with its queues. */
  aliveAt: number;
  /** The highest `sequence` number that the database has given out. */
  sequence: number;
}

/** Redis's half of the binding: what the queues remember of their database. */
export interface Tag {
  deployment: string;
  queues: string;
  /**
   * The id of the earlier queues that these queues replace. A new binding is written to Redis first, so
   * PostgreSQL may still have the earlier id.
   */
  replaces: string | null;
  run: string;
  /** When a process last saw that run. `aliveAt` and `sequence` are what the database said then. */
  seenAt: number;
  aliveAt: number;
  sequence: number;
}

export interface RedisSide {
  now: number;
  tag?: Tag;
  /** The deployment that Redis's copy of the layout names. Redis may have a layout and no tag yet. */
  deployment?: string;
}

/** What the process that asks for a verdict knows. */
export interface Viewer {
  /** Where this process finds Redis. */
  address: string;
  /** The id of the queues that this process last saw bound to its database. */
  remembered?: string;
  /** The id of the deployment that this process has joined. */
  joined?: string;
}

/** A store that no process has seen for this long is no longer in use. */
export const QUIET_MS = 3000;
/** A database that has lost more time than this counts as an old copy, not as a promoted standby. */
export const MAX_FAILOVER_LOSS_MS = 60_000;

export const REFUSALS = {
  changed: 'The database changed while this process ran. Restart it.',
  copied:
    'This database is a restored dump or a copy. If it replaces the original, run "keylane bind". ' +
    'If it is for staging, first give it a Redis or a KEYLANE_REDIS_PREFIX of its own.',
  older:
    'This database is older than the one that these queues last knew. If it was restored on ' +
    'purpose, run "keylane bind". If it is for staging, first give it a Redis or a ' +
    'KEYLANE_REDIS_PREFIX of its own.',
  otherDatabase:
    'This Redis holds the jobs or processes of another Keylane database. ' +
    'Check DATABASE_URL, or give this deployment its own KEYLANE_REDIS_PREFIX.',
  otherQueues:
    'This database belongs to queues in another Redis, or under another prefix. Check REDIS_URL ' +
    'and KEYLANE_REDIS_PREFIX. If you have moved or restored a store, run "keylane bind".',
};

export type Verdict =
  | { kind: 'bound' }
  /** Redis has no queues of this database, and should get new ones. */
  | { kind: 'claim' }
  /** Like `claim`, but Redis was used by another database. It must hold no job and no process of that one. */
  | { kind: 'claim-if-unused' }
  /**
   * The stores belong together, but the binding must be written again. Either PostgreSQL has restarted or
   * failed over, or a new binding has reached only Redis.
   */
  | { kind: 'resume'; mayHaveLost: boolean }
  /** A rival was last seen at `seenAt`. If it stays in use, the stores are refused with `why`. */
  | { kind: 'wait'; seenAt: number; why: string }
  | { kind: 'refuse'; why: string };

/**
 * Gives Redis's time in microseconds. Fewer than one `sequence` number is drawn in a microsecond, so the
 * result is above every number that has been given out.
 */
export function sequenceByClock({ now }: RedisSide): number {
  return now * 1000;
}

/** Whether the tag names this database. */
export function isTagOf(tag: Tag, db: DatabaseSide): boolean {
  if (tag.deployment !== db.deployment) return false;
  if (tag.queues === db.queues) return true;
  // PostgreSQL may still name the queues that the tag replaces. If it names none, that proves little: every
  // dump from before the first binding names none too. The server's run must then match as well.
  return tag.replaces === db.queues && (db.queues !== null || tag.run === db.run);
}

/**
 * Decides whether the two stores belong together. Read Redis before PostgreSQL: in the other order, the tag
 * could be newer than the reading of the database, which would then seem to have lost data.
 */
export function judge(redis: RedisSide, db: DatabaseSide, viewer: Viewer): Verdict {
  const { tag } = redis;
  if ((viewer.joined ?? db.deployment) !== db.deployment) {
    return { kind: 'refuse', why: REFUSALS.otherDatabase };
  }
  if (db.copied) return { kind: 'refuse', why: REFUSALS.copied };
  if (tag && isTagOf(tag, db)) return judgeRun(tag, db, redis.now);
  if (tag?.deployment === db.deployment) return { kind: 'refuse', why: REFUSALS.otherQueues };
  if (db.queues !== null && db.queues !== viewer.remembered) {
    // The database is bound to queues that this Redis does not have. Either Redis has been emptied, or it
    // is the wrong Redis. An emptied Redis has a known address, and no process still uses the old queues.
    const why = REFUSALS.otherQueues;
    if (!db.addresses.includes(viewer.address)) return { kind: 'refuse', why };
    if (redis.now - db.aliveAt < QUIET_MS) return { kind: 'wait', seenAt: db.aliveAt, why };
  }
  const before = tag?.deployment ?? redis.deployment ?? db.deployment;
  return { kind: before === db.deployment ? 'claim' : 'claim-if-unused' };
}

/**
 * Judges a database that the tag names. A promoted standby and a copy of the server's files look alike,
 * since both have a new run. The difference is that the original of a copy is still in use. A new run is
 * therefore accepted only when no process has seen the old run for `QUIET_MS`.
 */
function judgeRun(tag: Tag, db: DatabaseSide, now: number): Verdict {
  const lostMs = tag.aliveAt - db.aliveAt;
  if (tag.run === db.run && lostMs <= 0) {
    const told = db.runConfirmed && db.queues === tag.queues;
    return told ? { kind: 'bound' } : { kind: 'resume', mayHaveLost: false };
  }
  if (lostMs > MAX_FAILOVER_LOSS_MS) return { kind: 'refuse', why: REFUSALS.older };
  if (now - tag.seenAt >= QUIET_MS) return { kind: 'resume', mayHaveLost: true };
  return { kind: 'wait', seenAt: tag.seenAt, why: REFUSALS.otherDatabase };
}
