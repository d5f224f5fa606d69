import type { Request } from 'express';
import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import type { Guarded } from '../../../shared/engine/endpoints/scopes';
import { OWN_OPERATIONS } from '../../../shared/engine/endpoints/scopes';
import type { JobView } from '../../../shared/engine/jobs/job';
import { jobView } from '../../../shared/engine/jobs/job';
import type { Catalog } from '../../../shared/engine/operations/catalog';
import { hasAdminRights } from '../../../shared/platform/http/rights';
import type { Authorize } from '../auth';
import { isAllowed } from '../auth';

const IDENTITY = ['id', 'type', 'status', 'acceptedAt'];
const DECIDED = [...IDENTITY, 'sequence', 'finishedAt'];

/** What any key may read of a job. No field here can hold a key, an input or a result. */
const OPEN_FIELDS: Record<JobView['status'], string[]> = {
  queued: [...IDENTITY, 'ahead', 'runAt', 'expiresAt', 'running', 'failedAttempts', 'retryAt'],
  succeeded: DECIDED,
  rejected: [...DECIDED, 'reason'],
  failed: DECIDED,
};

/** A job of its status always has these, so they are emptied and not left out. */
const EMPTIED: Record<JobView['status'], object> = {
  queued: { key: '' },
  succeeded: { key: '', result: {} },
  rejected: { key: '' },
  failed: { key: '', error: '' },
};

const withholding = z.object({
  withheld: z
    .array(z.string())
    .optional()
    .describe(
      "The fields that were emptied or left out, because the key lacks the scope of the job's own route.",
    ),
});

export type ShownJob = JobView & z.output<typeof withholding>;

export const shownJob = z
  .union(jobView.options.map((job) => (job as z.ZodObject).extend(withholding.shape)))
  .meta({ title: 'ShownJob' });

function outlineOf(job: JobView): ShownJob {
  const fields = Object.entries(job).filter(([, value]) => value !== undefined);
  const isOpen = (name: string): boolean => OPEN_FIELDS[job.status].includes(name);
  return {
    ...Object.fromEntries(fields.filter(([name]) => isOpen(name))),
    ...EMPTIED[job.status],
    withheld: fields.map(([name]) => name).filter((name) => !isOpen(name)),
  } as ShownJob;
}

/** Gives a job as the request's key may see it. */
export type ShowJob = (request: Request, job: JobView) => ShownJob;

/**
 * The id of a job is no secret, since events, orders and deliveries name it. So only a key that
 * could have submitted a job may read all of it.
 */
export function jobShower(operations: Catalog, routes: Endpoint[], authorize: Authorize): ShowJob {
  const byType = new Map(routes.map((route) => [route.operation?.name, route]));
  // During a deploy, a caller may ask this API for a job of an operation that only newer ones have.
  const routeOf = (type: string): Guarded | undefined =>
    operations.has(type) ? byType.get(type) : OWN_OPERATIONS;
  return (request, job) => {
    const route = routeOf(job.type);
    const maySubmit = route !== undefined && isAllowed(authorize, request, route);
    return maySubmit || hasAdminRights(request) ? job : outlineOf(job);
  };
}
