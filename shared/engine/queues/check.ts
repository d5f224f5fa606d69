import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { describeError } from '../../platform/logs/logger';
import type { RedisClient } from '../../platform/redis/connect';
import { SetupError } from '../../platform/settings/variables';
import {
  completeEntries,
  deleteQueue,
  isQueued,
  measureQueue,
  OrderedQueue,
  queueKeys,
  readHead,
} from './bullmq';

/** BullMQ's own errors have a negative code; a method that it no longer has is a TypeError. */
function isFromBullMq(error: unknown): boolean {
  return error instanceof TypeError || Number((Object(error) as { code?: unknown }).code) < 0;
}

/**
 * Sends two entries through a queue of its own. Throws a SetupError if BullMQ does not behave as
 * assumed, which could otherwise lose or reorder jobs, and any other error if Redis fails.
 */
export async function checkQueue(redis: RedisClient, redisPrefix: string): Promise<void> {
  // Fails at once if Redis is away, where BullMQ would wait for it.
  await redis.ping();
  const keys = queueKeys(`${redisPrefix}:{check}`, randomUUID());
  const queue = new OrderedQueue<string>(redis, keys);
  const ids: string[] = [];
  const fault = (why: string): SetupError =>
    new SetupError(
      `BullMQ does not behave as Keylane assumes: ${why}. ` +
        "Install the version that Keylane's package.json names, with no override.",
    );
  const expect = (what: string, seen: unknown, wanted: unknown): void => {
    if (!isDeepStrictEqual(seen, wanted)) throw fault(what);
  };
  try {
    ids.push(await queue.add('first'));
    ids.push(await queue.add('second'));
    expect('adding sets no marker', await redis.exists(keys.marker), 1);
    const entries = await readHead<string>(redis, keys);
    const seen = entries.map(({ id, data, addedAt }) => [id, data, addedAt > 0]);
    expect('entries are not read back in order', seen, [
      [ids[0], 'first', true],
      [ids[1], 'second', true],
    ]);
    await completeEntries(redis, keys, ids);
    const left = [
      measureQueue(redis, keys).then(({ length }) => length > 0),
      ...ids.map((id) => isQueued(redis, keys, id)),
    ];
    expect('completed entries stay', await Promise.all(left), [false, false, false]);
  } catch (error) {
    throw isFromBullMq(error) ? fault(describeError(error)) : error;
  } finally {
    await deleteQueue(redis, keys, ids).catch(() => undefined);
    await queue.close();
  }
}
