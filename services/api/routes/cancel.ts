import { z } from 'zod';
import { callerOf } from '../../../shared/engine/endpoints/caller';
import type { Endpoint, Reply } from '../../../shared/engine/endpoints/endpoint';
import { found } from '../../../shared/engine/endpoints/endpoint';
import { cancelJob } from '../../../shared/engine/intake/cancel';
import { cancellation } from '../../../shared/engine/jobs/job';
import { bodyOf } from '../../../shared/platform/http/body';
import { preferredWaitMs } from '../../../shared/platform/http/headers';
import { isInSession } from '../../../shared/platform/http/rights';
import { issuedId } from '../../../shared/platform/input/fields';
import { parseInput } from '../../../shared/platform/input/parse';
import type { Authorize } from '../auth';
import type { ApiContext } from '../context';

const PATH = '/v1/jobs/:id/cancel';

const params = z.strictObject({ id: issuedId });
const nothing = z.strictObject({});

/** A job may be cancelled with the rights that submit it. One that has no route here takes an admin. */
export function cancelEndpoint(
  api: ApiContext,
  authorize: Authorize,
  endpoints: Endpoint[],
): Endpoint {
  return {
    method: 'post',
    path: PATH,
    summary: 'Cancel a job that is not yet decided',
    headers: ['Prefer'],
    reply: cancellation,
    params,
    async answer(request, intake, actor) {
      const { id } = parseInput(params, { ...request.params });
      parseInput(nothing, { ...request.query, ...bodyOf(request) });
      const job = found(await intake.read(id), 'job');
      const route = endpoints.find(({ operation }) => operation?.name === job.type);
      authorize(request, route ?? 'admin');
      let answer = async (): Promise<Reply> => ({
        status: 200,
        body: await cancelJob(api, intake, job, preferredWaitMs(request), callerOf(request)),
      });
      const call = { actor, action: `POST ${PATH}`, input: { id } };
      for (const feature of !route || route.admin || isInSession(request) ? api.features : []) {
        const inner = answer;
        answer = () => feature.aroundAdminCall?.(api, call, inner) ?? inner();
      }
      return answer();
    },
  };
}
