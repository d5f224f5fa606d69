/** A request as it waits in an envelope. This is a stored format. */
export interface QueuedRequest {
  id: string;
  type: string;
  keys: string[];
  input: unknown;
  /** Milliseconds since 1970, by the clock of the process that took the request. */
  acceptedAt: number;
  idempotency?: string;
}

interface JobIdentity {
  id: string;
  type: string;
  /** The job's key; the first of them if it has several. */
  key: string;
  acceptedAt: string;
}

export interface QueuedJob extends JobIdentity {
  status: 'queued';
  ahead: number;
}

interface Decided extends JobIdentity {
  /** Present when the job has several. */
  keys?: string[];
  sequence: number;
  finishedAt: string;
}

export interface SucceededJob<Result = Record<string, unknown>> extends Decided {
  status: 'succeeded';
  result: Result;
}

export interface RejectedJob extends Decided {
  status: 'rejected';
  reason: string;
  /** What the refusal adds, such as `sku` or `retryAfterSeconds`. */
  [detail: string]: unknown;
}

export interface FailedJob extends Decided {
  status: 'failed';
  error: string;
}

export type FinalJob<Result = Record<string, unknown>> =
  SucceededJob<Result> | RejectedJob | FailedJob;

/** A job as callers see it. */
export type JobView<Result = Record<string, unknown>> = QueuedJob | FinalJob<Result>;
