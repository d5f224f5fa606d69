import { connectRedis, untilConnected } from '../../platform/redis/connect';
import { explainRefusal } from '../../platform/redis/refusals';
import { readBacklog } from '../queues/backlog';
import { laneKeys, settledChannel } from '../queues/keys';
import type { Stores } from '../stores/stores';

/** Tries each kind of thing that Keylane does in Redis. Throws a SetupError if one is refused. */
export async function checkAccess({ redis, settings }: Stores, deployment: string): Promise<void> {
  const { redisUrl, redisPrefix } = settings;
  const channels = [settledChannel(redisPrefix, deployment), `${redisPrefix}:locks:freed`];
  const listener = connectRedis(redisUrl);
  try {
    await redis.info('server');
    await readBacklog(redis, laneKeys(redisPrefix, 'check'));
    // The messages on both channels are lists, so an empty list has no effect on any listener.
    for (const channel of channels) await redis.publish(channel, '[]');
    await untilConnected(listener);
    await listener.subscribe(...channels);
  } catch (error) {
    throw explainRefusal(error) ?? error;
  } finally {
    listener.disconnect();
  }
}
