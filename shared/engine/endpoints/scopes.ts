/** What a scope needs to know of a route. */
export interface Guarded {
  method: string;
  path: string;
  admin?: boolean;
  keyless?: boolean;
}

/** Stands for the route of any of the user's own operations that is not for admins. */
export const OWN_OPERATIONS: Guarded = { method: 'post', path: '/v1/operations' };

/**
 * Gives the scopes that each open the route, narrowest first. They are named after the route's path. For
 * `GET /v1/items/:sku` they are `items.read`, `items`, `caller`, `items.admin` and `admin`.
 */
export function scopesFor({ method, path, admin }: Guarded): string[] {
  const area = path.split('/')[2] as string;
  const admins = [`${area}.admin`, 'admin'];
  if (admin) return admins;
  return [...(method === 'get' ? [`${area}.read`] : []), area, 'caller', ...admins];
}

/** Routes whose scope depends on the jobs that the request names. */
const ASK_THE_JOB = ['/v1/jobs', '/v1/jobs/:id/cancel'];

/**
 * Whether an API key may call the route whatever its scopes are. Every API key may read a job by its id,
 * because whoever submits a job must be able to wait for it. Submitting a list of jobs and cancelling a job
 * are open here too, but those routes then check the scope of each job's own route.
 */
export function isOpenToEveryKey({ method, path, admin, keyless }: Guarded): boolean {
  if (keyless) return true;
  return !admin && (method === 'get' ? path.startsWith('/v1/jobs') : ASK_THE_JOB.includes(path));
}
