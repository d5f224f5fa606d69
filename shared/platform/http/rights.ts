import type { Request } from 'express';

/** Lets a route that several kinds of key may use keep a part of its answer for admins. */
export function noteAdminCheck(request: Request, isAdmin: () => boolean): void {
  if (request.res) request.res.locals.isAdmin = isAdmin;
}

/** Whether the request's key could use the route even if it were for admins. */
export function hasAdminRights(request: Request): boolean {
  return (request.res?.locals.isAdmin as (() => boolean) | undefined)?.() ?? false;
}

export function noteSession(request: Request): void {
  if (request.res) request.res.locals.inSession = true;
}

/** Whether a person who is signed in sent it, and not a program with a key. */
export function isInSession(request: Request): boolean {
  return request.res?.locals.inSession === true;
}
