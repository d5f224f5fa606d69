import { randomUUID } from 'node:crypto';
import type { RedisClient } from '../../platform/redis/connect';
import type { QueuedRequest, StoredEnvelope } from '../jobs/job';
import { isId } from '../routing/ids';
import { queueOf } from './bullmq';
import type { LaneKeys } from './keys';

const MAX_TYPES_NAMED = 5;

/** The envelope's name in BullMQ, such as `12 purchase, 1 order.confirm`. */
function nameOf(requests: QueuedRequest[]): string {
  const counts = new Map<string, number>();
  for (const { type } of requests) counts.set(type, (counts.get(type) ?? 0) + 1);
  const parts = [...counts].map(([type, count]) => `${count} ${type}`);
  return (parts.length > MAX_TYPES_NAMED ? [...parts.slice(0, MAX_TYPES_NAMED), '…'] : parts).join(
    ', ',
  );
}

export async function addEnvelope(
  redis: RedisClient,
  keys: LaneKeys,
  envelope: StoredEnvelope,
): Promise<void> {
  // The id is random, because BullMQ's own counter starts again after Redis is emptied. A worker that was
  // frozen meanwhile could then complete a new envelope, which it never read, under the id of an old one.
  const options = { jobId: randomUUID(), removeOnComplete: true };
  await queueOf(redis, keys).add(nameOf(envelope.requests), envelope, options);
}

/** Anyone can add a BullMQ job through a dashboard. A job that is not an envelope must not stop the lane. */
export function isEnvelope(data: unknown): data is StoredEnvelope {
  const { number, marks, size, requests } = Object(data) as Partial<StoredEnvelope>;
  const isRequest = (request?: Partial<QueuedRequest>): boolean =>
    typeof request?.type === 'string' &&
    Number.isInteger(request.acceptedAt) &&
    typeof request.keys?.[0] === 'string' &&
    Array.isArray(request.keys) &&
    isId(String(request.id));
  const hasNumbers = [number, size, ...Object.values(marks ?? { missing: undefined })].every(
    Number.isFinite,
  );
  return hasNumbers && Array.isArray(requests) && requests.every(isRequest);
}
