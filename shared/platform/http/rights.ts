import type { Request } from 'express';

/**
 * Notes how to tell whether the request has admin rights, for routes that show admins more than
 * other callers.
 */
export function noteAdminCheck(request: Request, isAdmin: () => boolean): void {
  if (request.res) request.res.locals.isAdmin = isAdmin;
}

/** Whether the request's API key could use this route even if the route were for admins only. */
export function hasAdminRights(request: Request): boolean {
  return (request.res?.locals.isAdmin as (() => boolean) | undefined)?.() ?? false;
}

export function noteSession(request: Request): void {
  if (request.res) request.res.locals.inSession = true;
}

/**
 * Whether the request comes from a person who is signed in, and not from a program with an API key.
 */
export function isInSession(request: Request): boolean {
  return request.res?.locals.inSession === true;
}
