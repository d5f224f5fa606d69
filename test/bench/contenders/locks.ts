import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { Locks } from '../../../dist/shared/platform/locks/locks';
import type { Buy, Context } from './sale';
import { readAndSettle } from './writes';

const LEASE_MS = 10_000;
const WAIT_MS = 60_000;
/** A spinner rests this long for each rival, so that a crowd does not drown the holder. */
const SPIN_REST_MS = 0.5;

const RELEASE = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

type WithLock = <T>(key: string, work: () => Promise<T>) => Promise<T>;

function keyedMutex(): WithLock {
  const lastInLine = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const mine = (lastInLine.get(key) ?? Promise.resolve()).then(work, work);
    lastInLine.set(key, mine);
    return mine;
  };
}

export function mutex({ pool }: Context): Buy {
  const withLock = keyedMutex();
  return (sale) => withLock(sale.skus[0], () => pool.use((client) => readAndSettle(client, sale)));
}

/** What a transaction wrapped round a method that takes a lock comes to. */
export function earlyRelease({ pool }: Context): Buy {
  const withLock = keyedMutex();
  return (sale) =>
    pool.use(async (client) => {
      await client.query('begin');
      const outcome = await withLock(sale.skus[0], () => readAndSettle(client, sale));
      await client.query('commit');
      return outcome;
    });
}

export function spinLock({ pool, redisUrls }: Context): Buy {
  const redis = new Redis(redisUrls[0]);
  let spinners = 0;
  return async (sale) => {
    const key = `lock:${sale.skus[0]}`;
    spinners += 1;
    while (!(await redis.set(key, sale.orderId, 'PX', LEASE_MS, 'NX'))) {
      await sleep(Math.random() * spinners * SPIN_REST_MS);
    }
    spinners -= 1;
    try {
      return await pool.use((client) => readAndSettle(client, sale));
    } finally {
      // The answer need not wait for this.
      void redis.eval(RELEASE, 1, key, sale.orderId);
    }
  };
}

/** Keylane's own lock; given several servers, it follows the Redlock rule. */
export function pubSubLock({ pool, redisUrls }: Context): Buy {
  const locks = new Locks({ redisUrl: redisUrls });
  return async (sale) => {
    const lease = await locks.acquire(sale.skus[0], { waitMs: WAIT_MS, renew: false });
    try {
      return await pool.use((client) => readAndSettle(client, sale));
    } finally {
      void lease.release();
    }
  };
}
