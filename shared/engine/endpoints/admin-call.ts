import type { Request } from 'express';
import type { JobView } from '../jobs/job';

/** What an admin route found out while it answered, for the admin trail. */
export interface AdminNote {
  /** The job that the request was about. */
  job?: Pick<JobView, 'id' | 'type' | 'key'>;
  /** Why the request changed nothing, although its answer is no error. */
  refusal?: string;
}

export interface AdminCall {
  actor: string;
  /** The route, as in `POST /v1/lanes/:lane/pause`. */
  action: string;
  /** The request's path parameters and body. */
  input: object;
  /** Read this only after the route has answered, because the route fills it in. */
  note: AdminNote;
}

const notes = new WeakMap<Request, AdminNote>();

/** Gives the request's note. Every call for the same request gives the same object. */
export function adminNoteOf(request: Request): AdminNote {
  const note = notes.get(request) ?? {};
  notes.set(request, note);
  return note;
}
