import { z } from 'zod';
import { adminNoteOf } from '../../../shared/engine/endpoints/admin-call';
import { callerOf } from '../../../shared/engine/endpoints/caller';
import type { Endpoint, Reply } from '../../../shared/engine/endpoints/endpoint';
import { found, markRepeat } from '../../../shared/engine/endpoints/endpoint';
import { cancelJob } from '../../../shared/engine/intake/cancel';
import { cancellation } from '../../../shared/engine/jobs/job';
import { bodyOf } from '../../../shared/platform/http/body';
import { preferredWaitMs } from '../../../shared/platform/http/headers';
import { isInSession } from '../../../shared/platform/http/rights';
import { issuedId } from '../../../shared/platform/input/fields';
import { parseInput } from '../../../shared/platform/input/parse';
import { asAdminCall } from '../admin-calls';
import type { Authorize } from '../auth';
import type { ApiContext } from '../context';

const ROUTE = { method: 'post', path: '/v1/jobs/:id/cancel' } as const;

const params = z.strictObject({ id: issuedId });
const nothing = z.strictObject({});

/** A job may be cancelled with the rights that submit it. One that has no route here takes an admin. */
export function cancelEndpoint(
  api: ApiContext,
  authorize: Authorize,
  endpoints: Endpoint[],
): Endpoint {
  return {
    ...ROUTE,
    summary: 'Cancel a job that is not yet decided',
    headers: ['Prefer'],
    marksRepeats: true,
    reply: cancellation,
    params,
    async answer(request, intake, actor) {
      const { id } = parseInput(params, { ...request.params });
      parseInput(nothing, { ...request.query, ...bodyOf(request) });
      const job = found(await intake.read(id), 'job');
      const route = endpoints.find(({ operation }) => operation?.name === job.type);
      authorize(request, route ?? 'admin');
      const note = Object.assign(adminNoteOf(request), { job });
      const answer = async (): Promise<Reply> => {
        const body = await cancelJob(api, intake, job, preferredWaitMs(request), callerOf(request));
        const isRepeat = body.cancelled === true && job.status !== 'queued';
        if (isRepeat) {
          markRepeat(request);
          note.refusal = 'already_cancelled';
        } else if (body.cancelled === false) note.refusal = 'already_final';
        return { status: 200, body };
      };
      if (route && !route.admin && !isInSession(request)) return answer();
      return asAdminCall(api, { endpoint: ROUTE, request, actor }, answer);
    },
  };
}
