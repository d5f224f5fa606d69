// The binding ties one database to one set of queues in Redis. Without it, a wrong URL could let a staging
// database take the jobs of production, and a restored dump could sell the same stock again. Each store
// therefore records its partner, and every process keeps comparing the two records. judge.ts has the rules.
import { randomUUID } from 'node:crypto';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import type { Stores } from '../stores/stores';
import type { DatabaseSide, RedisSide, Tag, Verdict } from './judge';
import { judge, REFUSALS, sequenceByClock } from './judge';
import type { LossHandler } from './loss';
import { recoverFromLoss } from './loss';
import {
  inLocalTransaction,
  markAlive,
  readDatabaseSide,
  withBindingLocked,
  writeBinding,
} from './rows';
import { addressOf, QueuesTag } from './tag';

const MARK_ALIVE_EVERY_MS = 500;
/**
 * After a failover, the database may have forgotten the `sequence` numbers that it gave out last. This
 * margin is far more numbers than are drawn between two checks of the binding.
 */
const SEQUENCE_MARGIN = 1_000_000;

/** What both stores said in one check, and the verdict on that. */
export interface Sighting {
  redis: RedisSide;
  db: DatabaseSide;
  verdict: Verdict;
}

/**
 * Gives a number above every `sequence` that callers may have seen, if the database may have forgotten
 * decisions. Gives undefined if it has forgotten nothing.
 */
function sequenceFloor({ redis, db, verdict }: Sighting): number | undefined {
  if (verdict.kind === 'resume') {
    return verdict.mayHaveLost ? (redis.tag as Tag).sequence + SEQUENCE_MARGIN : undefined;
  }
  // Redis has lost its tag and PostgreSQL has restarted, so neither store is sure to know the highest
  // number. The clock is used instead.
  return db.queues !== null && !db.runConfirmed ? sequenceByClock(redis) : undefined;
}

/** Checks for one process that its database and its queues belong together, and mends the binding. */
export class Binding {
  /** The id of the queues that this process last saw bound to its database. */
  queues?: string;
  /** The id of the deployment that this process has joined. The process refuses any other deployment. */
  joined?: string;
  private readonly tag: QueuesTag;
  private readonly address: string;
  /**
   * When the rival had last been seen, at the time that this process began to wait. A rival is another
   * database that uses these queues, or other queues that use this database.
   */
  private rivalSeenAt?: number;

  /**
   * `takeIfUnused` gives Redis to this database, unless Redis holds a job or a process of another database.
   * It returns whether it did so.
   */
  constructor(
    private readonly stores: Stores,
    private readonly takeIfUnused: (db: Database) => Promise<boolean>,
    private readonly lossHandlers: readonly LossHandler[],
  ) {
    this.tag = new QueuesTag(stores.redis, stores.settings.redisPrefix);
    this.address = addressOf(stores.settings);
  }

  /** Reads both stores and judges them. It changes nothing. */
  async sight(db: Database = this.stores.db): Promise<Sighting> {
    const redis = await this.tag.read();
    const side = await readDatabaseSide(db);
    const { address, queues: remembered, joined } = this;
    const verdict = judge(redis, side, { address, remembered, joined });
    return { redis, db: side, verdict };
  }

  /**
   * Resolves if the stores belong together. It first mends the binding if a restart, a failover or an
   * emptied Redis has broken it. Throws a SetupError if the stores do not belong together, and any other
   * error if it cannot tell yet.
   */
  async verify(): Promise<void> {
    const { redis, db, verdict } = await this.sight();
    if (verdict.kind === 'bound' && db.addresses.includes(this.address)) {
      this.queues = db.queues as string;
      await this.tag.write(redis.tag, redis.tag as Tag, db);
      if (redis.now - db.aliveAt >= MARK_ALIVE_EVERY_MS) {
        await inLocalTransaction(this.stores.db, (trx) => markAlive(trx, db, redis.now));
      }
    } else {
      // `mend` reads both stores again, under the lock. During the first reading, another process may have
      // written Redis and not yet PostgreSQL.
      this.queues = await withBindingLocked(this.stores.db, (trx) => this.mend(trx));
    }
    this.rivalSeenAt = undefined;
  }

  /** Whether this process is waiting to learn if a rival is still in use. */
  get isWaiting(): boolean {
    return this.rivalSeenAt !== undefined;
  }

  private async mend(trx: Transaction): Promise<string> {
    const sighting = await this.sight(trx);
    const { redis, db, verdict } = sighting;
    if (verdict.kind === 'refuse') throw new SetupError(verdict.why);
    if (verdict.kind === 'wait') throw this.whyToWait(verdict);
    if (verdict.kind === 'claim-if-unused' && !(await this.takeIfUnused(trx))) {
      throw new SetupError(REFUSALS.otherDatabase);
    }
    const { tag } = redis;
    const isNew = verdict.kind === 'claim' || verdict.kind === 'claim-if-unused';
    const ids = isNew ? { queues: randomUUID(), replaces: db.queues } : (tag as Tag);
    const floor = sequenceFloor(sighting);
    if (floor) await recoverFromLoss(trx, floor, this.lossHandlers);
    const sequence = Math.max(db.sequence, floor ?? 0);
    if (!(await this.tag.write(tag, ids, { ...db, sequence }))) {
      throw new Error('Another database took these queues at the same moment');
    }
    await writeBinding(trx, db, ids.queues, [...db.addresses, this.address]);
    await markAlive(trx, { ...db, queues: ids.queues }, redis.now);
    return ids.queues;
  }

  private whyToWait({ seenAt, why }: { seenAt: number; why: string }): Error {
    this.rivalSeenAt ??= seenAt;
    // A rival that has been seen again since the wait began is still in use. The margin allows for one last
    // check that was already under way when the rival stopped.
    if (seenAt > this.rivalSeenAt + 2 * MARK_ALIVE_EVERY_MS) return new SetupError(why);
    return new Error('A store has changed; waiting to be sure that the one before it is gone');
  }
}
