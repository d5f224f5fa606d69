import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { setPaused } from '../../../shared/engine/lanes/control';
import { describeLanes, laneView } from '../../../shared/engine/lanes/status';
import type { Presence } from '../../../shared/engine/membership/presence';
import type { Stores } from '../../../shared/engine/stores/stores';
import { listParkedKeys, parkedKeyView } from '../../../shared/engine/waiting/key-views';
import { listStuckJobs, stuckJobView } from '../../../shared/engine/waiting/stuck';
import { issuedId } from '../../../shared/platform/input/fields';
import { pageAmong, pageOf, pageQuery } from '../../../shared/platform/input/paging';

const switched = z.object({ lanes: z.array(z.string()).describe('The names of the lanes.') });

export function laneEndpoints(api: Stores & { presence: Presence }): Endpoint[] {
  const switches = (['pause', 'resume'] as const).flatMap((verb) => {
    const turn = async (lane?: string): Promise<{ lanes: string[] }> => ({
      lanes: await setPaused(api.db, verb === 'pause', lane),
    });
    const title = verb === 'pause' ? 'Pause' : 'Resume';
    const common = { method: 'post', admin: true, reply: switched } as const;
    return [
      endpoint({
        ...common,
        path: `/v1/lanes/${verb}`,
        summary: `${title} every lane`,
        handle: () => turn(),
      }),
      endpoint({
        ...common,
        path: `/v1/lanes/:lane/${verb}`,
        summary: `${title} one lane`,
        params: z.strictObject({ lane: issuedId.describe("The lane's name, such as `sales-0`.") }),
        handle: ({ params }) => turn(params.lane),
      }),
    ];
  });
  return [
    endpoint({
      method: 'get',
      path: '/v1/lanes',
      summary: "List each lane's owner, backlog and breaker",
      reply: pageOf(laneView),
      admin: true,
      async handle() {
        const { all } = await api.presence.untilLanes();
        return { data: await describeLanes(api, all), nextCursor: null };
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/parked',
      summary: 'List the keys that have parked jobs, each with its first job',
      reply: pageOf(parkedKeyView),
      admin: true,
      query: pageQuery.extend({
        stuck: z
          .stringbool({ error: 'must be true or false' })
          .optional()
          .describe('True lists only the keys whose first job cannot end.'),
      }),
      handle: ({ query }) => listParkedKeys(api.db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/stuck-jobs',
      summary: 'List the jobs that cannot end, with how many jobs and keys wait behind each',
      reply: pageOf(stuckJobView),
      admin: true,
      query: pageQuery,
      handle: async ({ query }) => pageAmong(await listStuckJobs(api.db), query),
    }),
    ...switches,
  ];
}
