import type { JobView } from '../../../../../shared/engine/jobs/job';
import { linkTo } from '../data/address';
import type { Method } from '../data/api';
import { ApiError, call, get, path, post } from '../data/api';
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
  /** Reads what the change has led to, where its result does not show that. It follows `done`. */
  sequel?: (result: Result) => Promise<string>;
}

/** With these, the API did not look at the request. */
const NOT_JUDGED = [401, 403, 408, 429];

/** Makes the attempt, and turns its errors into outcomes. */
export async function outcomeOf(attempt: Attempt, triedBefore = false): Promise<Outcome> {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { status = 500, message, field } = error;
    if (status < 500 && !triedBefore) return { state: 'refused', text: message, field };
    // A refusal of the second try says nothing of the first, and a third try would be refused too.
    if (status < 500 && !NOT_JUDGED.includes(status))
      return { state: 'refused', text: `${message} The first try may have gone through.` };
    const text = `${message} The change may have gone through. Trying again applies it only once.`;
    return { state: 'unsure', text, next: () => outcomeOf(attempt, true) };
  } finally {
    refreshAll();
  }
}

async function outcomeOfJob<Result>(
  job: JobView,
  words: Pick<JobRequest<unknown, Result>, 'subject' | 'done' | 'sequel'>,
): Promise<Outcome> {
  const link = { href: linkTo('jobs', job.id), text: 'Show the job' };
  switch (job.status) {
    case 'succeeded': {
      const result = job.result as Result;
      // The change is made, whether or not this read is answered.
      const sequel = await words.sequel?.(result).catch(() => undefined);
      return { state: 'done', text: [words.done(result), sequel].filter(Boolean).join(' ') };
    }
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

/** For a route that takes its work a page at a time. Trying again goes on from the page that got no answer. */
export function inSteps<Receipt extends { nextCursor: string | null }>(
  route: string,
  body: object,
  done: (receipts: Receipt[]) => string,
): Attempt {
  const receipts: Receipt[] = [];
  let tries = 0;
  return async () => {
    tries += 1;
    while (receipts.at(-1)?.nextCursor !== null)
      receipts.push(await post<Receipt>(route, { ...body, cursor: receipts.at(-1)?.nextCursor }));
    const uncounted = tries > 1 ? ' What the try with no answer did is not counted here.' : '';
    return { state: 'done', text: done(receipts) + uncounted };
  };
}
