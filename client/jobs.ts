interface JobIdentity {
  id: string;
  type: string;
  key: string;
  acceptedAt: string;
}

interface Decided extends JobIdentity {
  /** Present when the job has several. */
  keys?: string[];
  /** Rises, for one key, in the order in which jobs were decided. */
  sequence: number;
  finishedAt: string;
}

export type AnyResult = Record<string, unknown>;

export interface AnyRefusal {
  reason: string;
  [detail: string]: unknown;
}

export interface QueuedJob extends JobIdentity {
  status: 'queued';
  /** About how many requests precede it in its lane. */
  ahead: number;
}

export interface SucceededJob<Result = AnyResult> extends Decided {
  status: 'succeeded';
  result: Result;
}

export type RejectedJob<Refusal = AnyRefusal> = Decided & { status: 'rejected' } & (
    Refusal | { reason: 'idempotency_key_reused' }
  );

export interface FailedJob extends Decided {
  status: 'failed';
  error: string;
}

export type FinalJob<Result = AnyResult, Refusal = AnyRefusal> =
  SucceededJob<Result> | RejectedJob<Refusal> | FailedJob;

export type Job<Result = AnyResult, Refusal = AnyRefusal> = QueuedJob | FinalJob<Result, Refusal>;
