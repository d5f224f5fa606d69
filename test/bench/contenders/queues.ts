import * as bull from 'bullmq';
import * as group from 'groupmq';
import { Redis } from 'ioredis';
import type { Buy, Context, Sale, Verdict } from './writes';
import { sellIfAvailable } from './writes';

const NAME = 'sales';
const CHANNEL = 'settled';

const connect = ({ redisUrls }: Context) => new Redis(redisUrls[0], { maxRetriesPerRequest: null });

/** The worker publishes each verdict, which costs less than either library's own events. */
async function awaitingVerdicts(
  context: Context,
  enqueue: (sale: Sale) => Promise<unknown>,
): Promise<Buy> {
  const waiting = new Map<string, (verdict: Verdict) => void>();
  const subscriber = connect(context).on('message', (_channel, message) => {
    const [jobId, verdict] = JSON.parse(message);
    waiting.get(jobId)?.(verdict);
    waiting.delete(jobId);
  });
  await subscriber.subscribe(CHANNEL);
  return (sale) =>
    new Promise((resolve, reject) => {
      waiting.set(sale.jobId, resolve);
      enqueue(sale).catch(reject);
    });
}

function handler({ pool }: Context, redis: Redis) {
  return async ({ data }: { data: Sale }): Promise<void> => {
    const verdict = await pool.use((client) => sellIfAvailable(client, data));
    void redis.publish(CHANNEL, JSON.stringify([data.jobId, verdict]));
  };
}

export function bullIntake(context: Context): Promise<Buy> {
  const queue = new bull.Queue(NAME, {
    connection: connect(context),
    streams: { events: { maxLen: 0 } },
  });
  return awaitingVerdicts(context, (sale) => queue.add('sale', sale, { removeOnComplete: true }));
}

export function bullWorker(context: Context): void {
  const connection = connect(context);
  new bull.Worker(NAME, handler(context, connection), { connection, concurrency: 1 });
}

export function groupIntake(context: Context): Promise<Buy> {
  const queue = new group.Queue<Sale>({
    redis: connect(context),
    namespace: NAME,
    autoBatch: true,
  });
  return awaitingVerdicts(context, (data) => queue.add({ groupId: data.lines[0].sku, data }));
}

export function groupWorker(context: Context): void {
  const redis = connect(context);
  const queue = new group.Queue<Sale>({ redis, namespace: NAME });
  // It runs on one key alone, where further slots would only poll for other groups.
  new group.Worker({ queue, handler: handler(context, redis), concurrency: 1 });
}
