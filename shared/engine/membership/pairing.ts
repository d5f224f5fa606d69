// Pairs a database with a Redis: the checks that come before a process joins, and `keylane bind`.
// ../binding/binding.ts says what the binding protects against.
import { randomUUID } from 'node:crypto';
import { pause } from '../../platform/pacing/waits';
import type { Database } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import { Binding } from '../binding/binding';
import type { DatabaseSide, RedisSide } from '../binding/judge';
import { isTagOf, QUIET_MS, REFUSALS, sequenceByClock } from '../binding/judge';
import type { LossHandler } from '../binding/loss';
import { recoverFromLoss } from '../binding/loss';
import { readDatabaseSide, withBindingLocked, writeBinding } from '../binding/rows';
import { addressOf, QueuesTag } from '../binding/tag';
import { readBacklogs } from '../queues/backlog';
import type { Family } from '../routing/lanes';
import { LaneMap } from '../routing/lanes';
import type { Layout } from '../stores/layout';
import { readLayout } from '../stores/layout';
import type { Stores } from '../stores/stores';
import { Roster } from './roster';

/** How many requests are in the lanes of the layout that Redis has. */
async function countQueued(
  { redis, settings }: Stores,
  families: readonly Family[],
  layout?: Layout,
): Promise<number> {
  const lanes = layout ? new LaneMap(families, layout).all.map(({ name }) => name) : [];
  const backlogs = await readBacklogs(redis, settings.redisPrefix, lanes);
  return backlogs.reduce((sum, { oldest, depth }) => sum + (oldest ? Math.max(depth, 1) : 0), 0);
}

/**
 * Whether Redis may be given this database's layout. It may, unless it has another database's layout and
 * still holds jobs or live processes of that database.
 */
async function canTakeLayout(
  stores: Stores,
  families: readonly Family[],
  truth: Layout,
): Promise<boolean> {
  const roster = new Roster(stores.redis, stores.settings.redisPrefix);
  const inRedis = await roster.layout();
  if (!inRedis || inRedis.deployment === truth.deployment) return true;
  return (await countQueued(stores, families, inRedis)) + (await roster.members()).length === 0;
}

/**
 * Copies the layout from PostgreSQL to Redis. Gives false if Redis is still in use with another database,
 * whose jobs would otherwise be lost.
 */
export async function takeLayout(
  stores: Stores,
  families: readonly Family[],
  db: Database,
): Promise<boolean> {
  const roster = new Roster(stores.redis, stores.settings.redisPrefix);
  const truth = await readLayout(db);
  if (!(await canTakeLayout(stores, families, truth))) return false;
  const isOurs = async (): Promise<boolean> =>
    (await roster.sign(truth)).layout.deployment === truth.deployment;
  if (await isOurs()) return true;
  await roster.replaceLayout(truth);
  return isOurs();
}

/** Throws a SetupError unless a process could join on these stores. It changes nothing. */
export async function assertPaired(stores: Stores, families: readonly Family[]): Promise<void> {
  const binding = new Binding(stores, () => Promise.resolve(false), []);
  let { verdict } = await binding.sight();
  if (verdict.kind === 'wait') {
    await pause(QUIET_MS);
    ({ verdict } = await binding.sight());
  }
  if ('why' in verdict) throw new SetupError(verdict.why);
  if (verdict.kind !== 'claim-if-unused') return;
  if (!(await canTakeLayout(stores, families, await readLayout(stores.db)))) {
    throw new SetupError(REFUSALS.otherDatabase);
  }
}

/** Throws if either store was seen with a different partner between the two readings. */
function assertNoRival(
  [redisBefore, dbBefore]: [RedisSide, DatabaseSide],
  [{ tag }, db]: [RedisSide, DatabaseSide],
): void {
  if (tag && isTagOf(tag, db) && tag.run === db.run && !db.copied) return;
  if (tag && tag.seenAt !== redisBefore.tag?.seenAt) {
    throw new SetupError(
      'These queues are in use with another database. Stop its processes first, or give this ' +
        'database a Redis or a KEYLANE_REDIS_PREFIX of its own.',
    );
  }
  if (db.aliveAt !== dbBefore.aliveAt) {
    throw new SetupError(
      'This database is in use with other queues. Let them drain, and stop their processes first.',
    );
  }
}

/**
 * Binds the two stores to each other, whatever either was bound to before. Throws if either is still in use
 * with another partner. Gives how many jobs the queues hold.
 */
export async function bindStores(
  stores: Stores,
  families: readonly Family[],
  lossHandlers: readonly LossHandler[],
): Promise<number> {
  const { db, redis, settings } = stores;
  const tag = new QueuesTag(redis, settings.redisPrefix);
  const before: [RedisSide, DatabaseSide] = [await tag.read(), await readDatabaseSide(db)];
  await pause(QUIET_MS);
  return withBindingLocked(db, async (trx) => {
    const [inRedis, side] = [await tag.read(), await readDatabaseSide(trx)];
    assertNoRival(before, [inRedis, side]);
    if (!(await takeLayout(stores, families, trx))) throw new SetupError(REFUSALS.otherDatabase);
    // Both stores may be restored from backups, so neither is sure to know the highest `sequence` that was
    // given out. Only the clock is sure to be above it.
    const sequence = Math.max(sequenceByClock(inRedis), side.sequence);
    await recoverFromLoss(trx, sequence, lossHandlers);
    const queues = randomUUID();
    // The tag says that it replaces itself, and not the database's old queues. If this command dies before
    // PostgreSQL commits, the tag then matches no database, and no process completes the binding by itself.
    if (!(await tag.write(inRedis.tag, { queues, replaces: queues }, { ...side, sequence }))) {
      throw new SetupError('Another database took these queues at the same moment.');
    }
    await writeBinding(trx, side, queues, [addressOf(settings)]);
    return countQueued(stores, families, await new Roster(redis, settings.redisPrefix).layout());
  });
}
