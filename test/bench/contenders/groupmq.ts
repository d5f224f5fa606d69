import { Queue, Worker } from 'groupmq';
import { Redis } from 'ioredis';
import { awaitingReplies, replying } from './replies';
import type { Buy, Context, Sale } from './sale';

const NAME = 'sales';

const connect = ({ redisUrls }: Context) => new Redis(redisUrls[0], { maxRetriesPerRequest: null });

/** The worker publishes each reply, which costs less than the library's own way to wait. */
export async function intake(context: Context): Promise<Buy> {
  const queue = new Queue<Sale>({ redis: connect(context), namespace: NAME, autoBatch: true });
  const { buy, hear } = awaitingReplies((data) => queue.add({ groupId: data.skus[0], data }));
  await connect(context)
    .on('message', (_channel, reply) => hear(reply))
    .subscribe(NAME);
  return buy;
}

export function work(context: Context): void {
  const redis = connect(context);
  const reply = replying(context);
  new Worker({
    queue: new Queue<Sale>({ redis, namespace: NAME }),
    handler: async ({ data }) => void redis.publish(NAME, await reply(data)),
    // It runs on one key alone, where further slots would only poll for other groups.
    concurrency: 1,
  });
}
