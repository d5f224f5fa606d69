import type { JobView } from '../../../../../shared/engine/jobs/job';
import { linkTo } from '../data/address';
import type { Method } from '../data/api';
import { ApiError, call, get, path } from '../data/api';
import { refreshAll } from '../data/live';
import { refusalText } from './refusals';

const WAIT_SECONDS = 2;

export interface Outcome {
  state: 'done' | 'pending' | 'refused' | 'unsure';
  text: string;
  link?: { href: string; text: string };
  /** The field of the request that was at fault. */
  field?: string;
  /** Looks again at what is pending, or tries again what is unsure. */
  next?: Attempt;
}

/** Sends one change. Calling it again is safe: the change is applied once. */
export type Attempt = () => Promise<Outcome>;

interface JobRequest<Input, Result> {
  method?: Method;
  route: string;
  body?: Input;
  /** What it changes, as refusals name that. */
  subject: string;
  done: (result: Result) => string;
}

/** Makes the attempt, and turns its errors into outcomes. */
export async function outcomeOf(attempt: Attempt, triedBefore = false): Promise<Outcome> {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { status = 500, message, field } = error;
    // A refusal of the second try says nothing of the first.
    if (status < 500 && !triedBefore) return { state: 'refused', text: message, field };
    const text = `${message} The change may have gone through. Trying again applies it only once.`;
    return { state: 'unsure', text, next: () => outcomeOf(attempt, true) };
  } finally {
    refreshAll();
  }
}

function outcomeOfJob<Result>(
  job: JobView,
  words: Pick<JobRequest<unknown, Result>, 'subject' | 'done'>,
): Outcome {
  const link = { href: linkTo('jobs', job.id), text: 'Show the job' };
  switch (job.status) {
    case 'succeeded':
      return { state: 'done', text: words.done(job.result as Result) };
    case 'rejected':
      return { state: 'refused', text: refusalText(job, words.subject) };
    case 'failed':
      return { state: 'refused', text: `It failed, and changed nothing: ${job.error}`, link };
    case 'queued':
      return {
        state: 'pending',
        text: 'Queued, and not applied yet. It will be when its turn comes.',
        link,
        next: async () => outcomeOfJob(await get<JobView>(path`jobs/${job.id}`), words),
      };
  }
}

export function sendJob(
  method: Method,
  route: string,
  body?: object,
  headers?: Record<string, string>,
): Promise<{ body: JobView; headers: Headers }> {
  return call<JobView>(method, route, body, { Prefer: `wait=${WAIT_SECONDS}`, ...headers });
}

export function jobAttempt<Input extends object, Result>(
  request: JobRequest<Input, Result>,
): Attempt {
  // randomUUID is missing on a page served without TLS.
  const key = `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
  const { method = 'POST', route, body } = request;
  return async () =>
    outcomeOfJob((await sendJob(method, route, body, { 'Idempotency-Key': key })).body, request);
}
