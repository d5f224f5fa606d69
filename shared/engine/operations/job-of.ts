import type { QueuedRequest } from '../jobs/job';
import type { Job } from './operation';

/**
 * Makes the job that an operation's code sees. A user's own code (`own`) gets copies of the input and the
 * keys, because it may change them, and the request may have to run again.
 */
export function jobOf(
  request: QueuedRequest,
  own: boolean,
  sequence: number,
  decidedAt: Date,
): Job {
  const { id, type, traceparent, tracestate } = request;
  const { keys, input } = own
    ? (JSON.parse(JSON.stringify({ keys: request.keys, input: request.input })) as QueuedRequest)
    : request;
  return {
    id,
    type,
    input,
    keys,
    sequence,
    acceptedAt: new Date(request.acceptedAt),
    decidedAt,
    traceparent,
    tracestate,
    enqueue: enqueueTooEarly,
  };
}

function enqueueTooEarly(): never {
  throw new TypeError('job.enqueue is for decide, handle and run');
}
