import { z } from 'zod';
import { issuedId } from '../../../shared/input/fields';
import { setPaused } from '../../../shared/lanes/control';
import { describeLanes } from '../../../shared/lanes/status';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { endpoint } from '../http/endpoint';
import { laneView, pageOf } from './views';

const switched = z.object({ lanes: z.array(z.string()) });

export function laneEndpoints(api: ApiContext): Endpoint[] {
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
        params: z.strictObject({ lane: issuedId }),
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
        const { lanes } = await api.presence.untilKnown();
        return { data: await describeLanes(api, lanes), nextCursor: null };
      },
    }),
    ...switches,
  ];
}
