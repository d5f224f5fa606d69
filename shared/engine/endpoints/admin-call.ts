import type { Request } from 'express';
import type { JobView } from '../jobs/job';

/** What a route has learnt while it answered. */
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
  /** Its path parameters and body. */
  input: object;
  /** Read it after the answer, since the route fills it in. */
  note: AdminNote;
}

const notes = new WeakMap<Request, AdminNote>();

/** The same object at each call for one request. */
export function adminNoteOf(request: Request): AdminNote {
  const note = notes.get(request) ?? {};
  notes.set(request, note);
  return note;
}
