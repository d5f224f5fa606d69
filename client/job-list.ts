import type { ProblemView } from '../shared/platform/input/problem';
import type { Call, Connection } from './connection';
import { errorOf, timesOf } from './connection';
import type { KeylaneError } from './errors';
import type { Job } from './jobs';
import { onAbort } from './signals';
import { activeTraceparent } from './tracing';

/** A job that is not final this long after the first of its list is waited for separately. */
const LINGER_SECONDS = 0.1;
/** Any other 4xx may be about the list alone, such as a proxy's limit on a body or a path. */
const ALSO_FOR_ONE_CALL = [401, 408, 429];

/** A call that waits to leave, or for its answer. */
export interface Pending {
  call: Call;
  /** Its entry, as JSON. */
  text: string;
  /** With nothing, the call is to be sent to its own route. */
  resolve(job?: Job): void;
  reject(error: unknown): void;
}

export function entryText({ entry, idempotencyKey, runAt, expiresAt }: Call): string {
  const traceparent = activeTraceparent();
  const fields = { type: entry?.type, idempotencyKey, runAt, expiresAt, traceparent };
  return `${JSON.stringify(fields).slice(0, -1)},"input":${entry?.input}}`;
}

function listCall(group: Pending[], signal: AbortSignal): Call {
  const deadlines = group.map(({ call }) => call.deadline);
  return {
    method: 'POST',
    path: '/v1/jobs',
    // Concurrent calls have no order, and keeping one would cost the API round trips.
    body: `{"ordered":false,"jobs":[${group.map(({ text }) => text).join()}]}`,
    wait: group[0]?.call.wait,
    signal,
    deadline: Math.max(...deadlines),
    list: { firstDeadline: Math.min(...deadlines), lingerSeconds: LINGER_SECONDS },
  };
}

function answer(pending: Pending, reply: Job | ProblemView): void {
  if (typeof reply.status === 'string') pending.resolve(reply);
  else if (reply.code === 'too_slow') pending.resolve();
  else pending.reject(errorOf(reply));
}

function answerAll(group: Pending[], error: KeylaneError): void {
  const { status = 0, message: detail, code, retryAfterSeconds, cause } = error;
  const tryAlone = status >= 400 && status < 500 && !ALSO_FOR_ONE_CALL.includes(status);
  for (const pending of group) {
    if (tryAlone) pending.resolve();
    // An error of its own, since each gets its call's key.
    else pending.reject(errorOf({ status: error.status, detail, code, retryAfterSeconds, cause }));
  }
}

/** Sends calls as one list. Each ends by its own signal and time, whatever the others do. */
export async function sendList(connection: Connection, group: Pending[]): Promise<void> {
  const unwanted = new AbortController();
  const list = listCall(group, unwanted.signal);
  const { limitMs } = timesOf(list);
  const staying = new Set(group);
  const leave = (pending: Pending): void => {
    pending.reject(connection.unreachable());
    staying.delete(pending);
    if (staying.size === 0) unwanted.abort();
  };
  const cleanUps: (() => void)[] = [];
  for (const pending of group) {
    const ownMs = timesOf(pending.call).limitMs;
    if (pending.call.deadline < list.deadline && ownMs < limitMs) {
      const timer = setTimeout(leave, ownMs, pending);
      cleanUps.push(() => clearTimeout(timer));
    }
    if (pending.call.signal) cleanUps.push(onAbort(pending.call.signal, () => leave(pending)));
  }
  try {
    const { data } = (await connection.send(list)) as { data?: (Job | ProblemView)[] };
    if (data?.length !== group.length) throw errorOf({ status: 200 });
    group.forEach((pending, index) => answer(pending, data[index] as Job | ProblemView));
  } catch (error) {
    answerAll(group, error as KeylaneError);
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}
