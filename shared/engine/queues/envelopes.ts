import { randomUUID } from 'node:crypto';
import type { RedisClient } from '../../platform/redis/connect';
import type { QueuedRequest, StoredEnvelope } from '../jobs/job';
import { isId } from '../routing/ids';
import { queueOf } from './bullmq';
import type { LaneKeys } from './keys';

const MAX_TYPES_NAMED = 5;

/** Such as `12 purchase, 1 order.confirm`. */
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
  // BullMQ's own counter would reuse ids after Redis is emptied, and a worker that slept through
  // that could then complete an envelope that it never read.
  const options = { jobId: randomUUID(), removeOnComplete: true };
  await queueOf(redis, keys).add(nameOf(envelope.requests), envelope, options);
}

/** Anyone can add a job to a queue in a dashboard, and that must not stop the lane. */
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
