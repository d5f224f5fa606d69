/** What a scope needs to know of a route. */
export interface Guarded {
  method: string;
  path: string;
  admin?: boolean;
  keyless?: boolean;
}

/** Stands for the route of any of the user's own operations that is not for admins. */
export const OWN_OPERATIONS: Guarded = { method: 'post', path: '/v1/operations' };

/** Any one of these opens the route, narrowest first. They are named after its path. */
export function scopesFor({ method, path, admin }: Guarded): string[] {
  const area = path.split('/')[2] as string;
  const admins = [`${area}.admin`, 'admin'];
  if (admin) return admins;
  return [...(method === 'get' ? [`${area}.read`] : []), area, 'caller', ...admins];
}

const ASK_THE_JOB = ['/v1/jobs', '/v1/jobs/:id/cancel'];

/**
 * Whoever may submit a job must be able to wait for it, and its id is what they need for that.
 * Each entry of a list of jobs needs the scope of its own route, and so does a job's cancel.
 */
export function isOpenToEveryKey({ method, path, admin, keyless }: Guarded): boolean {
  if (keyless) return true;
  return !admin && (method === 'get' ? path.startsWith('/v1/jobs') : ASK_THE_JOB.includes(path));
}
