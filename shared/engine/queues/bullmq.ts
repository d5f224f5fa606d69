import type * as BullMq from 'bullmq';
import type { RedisClient } from '../../platform/redis/connect';
import type { StoredEnvelope } from '../jobs/job';
import type { LaneKeys } from './keys';

/** Every lane's queue has this name. Their prefixes tell them apart. */
const QUEUE_NAME = 'lane';
/** Every worker locks envelopes under this token, so any worker can complete an envelope that another took. */
export const LANE_TOKEN = 'keylane';
/** Locks are not renewed. An envelope whose lock has run out is removed instead of completed. */
const LOCK_MS = 3_600_000;
const IDLE_WAIT_SECONDS = 1;
const EVENTS_KEPT = 100;
const METRICS_MINUTES = 60;

/** The states of the envelopes in a lane, the older ones first. */
export const IN_LANE: BullMq.JobType[] = ['active', 'wait'];

export type LaneQueue = BullMq.Queue<StoredEnvelope>;
export type LaneWorker = BullMq.Worker<StoredEnvelope>;
export type EnvelopeJob = BullMq.Job<StoredEnvelope>;

function load(): typeof BullMq {
  return require('bullmq') as typeof BullMq;
}

/** The shared connection reports its own errors. */
function ignore(): void {}

export function openQueue(
  connection: RedisClient,
  { prefix }: LaneKeys,
  options: Partial<BullMq.QueueOptions> = {},
): LaneQueue {
  const streams = { events: { maxLen: EVENTS_KEPT } };
  const all = { ...options, connection, prefix, streams, skipVersionCheck: true };
  return new (load().Queue)<StoredEnvelope>(QUEUE_NAME, all).on('error', ignore);
}

const shared = new WeakMap<RedisClient, Map<string, LaneQueue>>();

/** Gives the lane's queue on a shared connection. The queue is cached, and needs no closing. */
export function queueOf(connection: RedisClient, keys: LaneKeys): LaneQueue {
  const queues = shared.get(connection) ?? new Map<string, LaneQueue>();
  const known = queues.get(keys.prefix);
  if (known) return known;
  // A new queue would wait for the connection, and Keylane's commands must fail fast.
  if (connection.status !== 'ready') throw new Error('Redis is not connected');
  const queue = openQueue(connection, keys, { skipMetasUpdate: true });
  shared.set(connection, queues.set(keys.prefix, queue));
  return queue;
}

/**
 * Opens a BullMQ worker with no processor, since the lane's owner takes many envelopes at once with
 * `getNextJob`. BullMQ's retries and its check for stalled jobs would both send an envelope to the back of
 * the lane and break the order, so neither is used.
 */
export function openWorker(
  connection: RedisClient,
  { prefix }: LaneKeys,
  name: string,
): LaneWorker {
  return new (load().Worker)<StoredEnvelope>(QUEUE_NAME, null, {
    ...{ connection, prefix, name, skipVersionCheck: true },
    autorun: false,
    skipStalledCheck: true,
    skipLockRenewal: true,
    lockDuration: LOCK_MS,
    drainDelay: IDLE_WAIT_SECONDS,
    metrics: { maxDataPoints: METRICS_MINUTES },
  }).on('error', ignore);
}

/**
 * Closes the BullMQ worker. If the worker is waiting for Redis to come back, its blocking connection would
 * connect once more after `close`, and keep the process alive. So that connection is disconnected too.
 */
export async function closeWorker(worker: LaneWorker): Promise<void> {
  const { blockingClient } = worker.getBackend();
  await worker.close(true);
  blockingClient?.then((client) => {
    client.on('error', ignore);
    client.on('connecting', () => client.disconnect());
    client.disconnect();
  }, ignore);
}
