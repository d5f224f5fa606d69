/** What PostgreSQL says. Times are by Redis's clock, in milliseconds. */
export interface DatabaseSide {
  deployment: string;
  /** It came from a dump, or was made from another database. */
  copied: boolean;
  /** Null until it is first bound. */
  queues: string | null;
  addresses: string[];
  /** This run of the server, and whether batches may commit in it. */
  run: string;
  runConfirmed: boolean;
  aliveAt: number;
  sequence: number;
}

/** What the queues remember of their database. */
export interface Tag {
  deployment: string;
  queues: string;
  /** The queues that these stand in for. Redis is written first, so PostgreSQL may still name them. */
  replaces: string | null;
  run: string;
  /** When a process last saw that run, and what it then said. */
  seenAt: number;
  aliveAt: number;
  sequence: number;
}

export interface RedisSide {
  now: number;
  tag?: Tag;
  /** From the layout, which a Redis has before it has a tag. */
  deployment?: string;
}

export interface Viewer {
  /** Where this process finds Redis. */
  address: string;
  /** The queues that it last saw bound. */
  remembered?: string;
  /** The deployment that it has joined. */
  joined?: string;
}

/** A store that no process has seen for this long is no longer in use. */
export const QUIET_MS = 3000;
/** A standby that is further behind than this is taken for an old copy. */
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
  /** As `claim`, if Redis holds no job and no process of the database that it had before. */
  | { kind: 'claim-if-unused' }
  /** They belong together, but the server has restarted or failed over, or has not been told. */
  | { kind: 'resume'; mayHaveLost: boolean }
  /** A rival was seen at `seenAt`. Time will tell whether it is gone. */
  | { kind: 'wait'; seenAt: number; why: string }
  | { kind: 'refuse'; why: string };

/** In microseconds. Numbers are drawn more slowly than that, so it is above all of them. */
export function sequenceByClock({ now }: RedisSide): number {
  return now * 1000;
}

export function isTagOf(tag: Tag, db: DatabaseSide): boolean {
  if (tag.deployment !== db.deployment) return false;
  if (tag.queues === db.queues) return true;
  // Every dump from before the first binding has null, so there the server must be the same too.
  return tag.replaces === db.queues && (db.queues !== null || tag.run === db.run);
}

/** Whether the two stores belong together. Redis must have been read first. */
export function judge(redis: RedisSide, db: DatabaseSide, viewer: Viewer): Verdict {
  const { tag } = redis;
  if ((viewer.joined ?? db.deployment) !== db.deployment) {
    return { kind: 'refuse', why: REFUSALS.otherDatabase };
  }
  if (db.copied) return { kind: 'refuse', why: REFUSALS.copied };
  if (tag && isTagOf(tag, db)) return judgeRun(tag, db, redis.now);
  if (tag?.deployment === db.deployment) return { kind: 'refuse', why: REFUSALS.otherQueues };
  if (db.queues !== null && db.queues !== viewer.remembered) {
    // A Redis that came back empty is at the same address, and its processes have gone quiet.
    const why = REFUSALS.otherQueues;
    if (!db.addresses.includes(viewer.address)) return { kind: 'refuse', why };
    if (redis.now - db.aliveAt < QUIET_MS) return { kind: 'wait', seenAt: db.aliveAt, why };
  }
  const before = tag?.deployment ?? redis.deployment ?? db.deployment;
  return { kind: before === db.deployment ? 'claim' : 'claim-if-unused' };
}

/** A promoted standby and a copy of the files look alike. Only the copy has a living original. */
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
