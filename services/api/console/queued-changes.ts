// A request in a lane cannot be found by its key. So the API keeps the latest changes to items and
// coupons in a list of their own, and looks there for those that are still queued.
import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import { isoTime } from '../../../shared/engine/jobs/times';
import { time } from '../../../shared/platform/input/fields';
import { pageAmong, pageOf, pageQuery } from '../../../shared/platform/input/paging';
import { describeError } from '../../../shared/platform/logs/logger';
import { promptly } from '../../../shared/platform/redis/promptly';
import type { ApiContext } from '../context';

/** No input of these names a person, so an erasure has nothing to remove from the list. */
const CHANGE_TYPE = /^(item\.|coupon\.(create|change)$|waitlist\.clear$)/;
const MAX_CHANGES_KEPT = 1000;
const MAX_INPUT_CHARS = 1000;

const queuedChange = z.object({
  id: z.uuid().describe("The job's id."),
  type: z.string().describe('The name of the operation.'),
  key: z.string().describe('What it changes.'),
  actor: z.string().optional().describe('The name of the key that sent it.'),
  input: z.unknown().optional().describe(`Left out if it has over ${MAX_INPUT_CHARS} characters.`),
  acceptedAt: time.describe('When the request was accepted.'),
});

export type QueuedChange = z.output<typeof queuedChange>;

function listName({ settings }: ApiContext): string {
  return `${settings.redisPrefix}:latest-changes`;
}

function entryOf({ id, type, keys, actor, input, acceptedAt }: QueuedRequest): string {
  const shown = JSON.stringify(input).length <= MAX_INPUT_CHARS ? input : undefined;
  const change = { id, type, key: keys[0] as string, actor, input: shown };
  return JSON.stringify({ ...change, acceptedAt: isoTime(acceptedAt) } satisfies QueuedChange);
}

/** From now on, the changes that this process accepts are added to the list. */
export function keepLatestChanges(api: ApiContext): void {
  const { activity, operations, redis, settings, log } = api;
  const types = new Set(
    operations.names.filter((name) => CHANGE_TYPE.test(name) && !operations.isOwn(name)),
  );
  const list = listName(api);
  activity.on('accepted', (requests) => {
    const entries = requests.filter(({ type }) => types.has(type)).map(entryOf);
    if (entries.length === 0) return;
    Promise.all([
      redis.rpush(list, ...entries),
      redis.ltrim(list, -MAX_CHANGES_KEPT, -1),
      redis.expire(list, settings.retentionDays * 86_400),
    ]).catch((error) =>
      log.debug({ error: describeError(error) }, 'A queued change is not listed'),
    );
  });
}

async function listQueued(api: ApiContext, key: string): Promise<QueuedChange[]> {
  const entries = await promptly(api.redis.lrange(listName(api), 0, -1));
  const changes = new Map<string, QueuedChange>();
  for (const entry of entries) {
    const change = JSON.parse(entry) as QueuedChange;
    // A repeat has the id of its first request, and takes no second place in line.
    if (change.key === key && !changes.has(change.id)) changes.set(change.id, change);
  }
  const jobs = await Promise.all([...changes.keys()].map((id) => api.intake.read(id)));
  return [...changes.values()].filter((_, index) => jobs[index]?.status === 'queued');
}

export function queuedChangesEndpoint(api: ApiContext): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/queued-changes',
    summary: `List the changes to an item or a coupon that are still queued, among the latest ${MAX_CHANGES_KEPT} of all`,
    admin: true,
    query: pageQuery.extend({
      key: z.string().describe('Such as `item:poster` or `coupon:WELCOME`.'),
    }),
    reply: pageOf(queuedChange),
    handle: async ({ query }) => pageAmong(await listQueued(api, query.key), query),
  });
}
