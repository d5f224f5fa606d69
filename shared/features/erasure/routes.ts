import type { Request } from 'express';
import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found } from '../../engine/endpoints/endpoint';
import type { Subject } from '../../engine/erasure/person';
import { enqueueJobs } from '../../engine/waiting/enqueue';
import { preferredWaitMs } from '../../platform/http/headers';
import { identifier, issuedId } from '../../platform/input/fields';
import { invalid } from '../../platform/input/problem';
import { pause } from '../../platform/pacing/waits';
import { channelOf, recipientOf } from '../verification/recipient';
import { recipientRequest } from '../verification/requests';
import type { VerificationSettings } from '../verification/settings';
import type { ErasureView } from './records';
import { addErasure, erasureView, readErasure } from './records';
import { erasureJob } from './steps';

const LOOK_EVERY_MS = 200;

const erasureRequest = recipientRequest.partial().extend({ userId: identifier.optional() });

export type ErasureRequest = z.input<typeof erasureRequest>;

type Parts = FeatureParts<VerificationSettings>;

function subjectOf(
  { userId, to, channel, country }: z.output<typeof erasureRequest>,
  { settings }: Parts,
): Subject {
  const recipient =
    to === undefined
      ? undefined
      : recipientOf(channel ?? channelOf(to), to, country ?? settings.defaultCountry);
  const userIds = [userId, recipient?.to].filter((id) => id !== undefined);
  if (userIds.length === 0) throw invalid('userId', 'give userId, to or both');
  return { userIds, recipient };
}

async function awaitErasure({ db }: Parts, id: string, request: Request): Promise<ErasureView> {
  const giveUpAt = performance.now() + preferredWaitMs(request);
  for (;;) {
    const erasure = found(await readErasure(db, id), 'erasure');
    if (erasure.status === 'done' || performance.now() >= giveUpAt || request.socket.destroyed)
      return erasure;
    await pause(LOOK_EVERY_MS);
  }
}

export function erasureEndpoints(parts: Parts): Endpoint[] {
  const common = { admin: true, headers: ['Prefer' as const], reply: erasureView };
  return [
    endpoint({
      ...common,
      method: 'post',
      path: '/v1/erasures',
      summary: 'Remove a user id, a recipient or both from all that is stored',
      privateBody: true,
      body: erasureRequest,
      async handle({ body, request }) {
        const id = await addErasure(parts.db, subjectOf(body, parts), (id) =>
          enqueueJobs([{ operation: erasureJob, input: { id } }]),
        );
        parts.activity.emit('ready');
        return awaitErasure(parts, id, request);
      },
    }),
    endpoint({
      ...common,
      method: 'get',
      path: '/v1/erasures/:id',
      summary: 'Read an erasure, or wait for it',
      params: z.strictObject({ id: issuedId.pipe(z.guid()).describe('The id of the erasure.') }),
      handle: ({ params, request }) => awaitErasure(parts, params.id, request),
    }),
  ];
}
