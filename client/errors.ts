export interface KeylaneErrorFacts {
  code: string;
  status?: number;
  field?: string;
  retryAfterSeconds?: number;
  cause?: unknown;
}

/** A request that was turned away or never answered. A job's refusal is a value, not this. */
export class KeylaneError extends Error {
  override readonly name: string = 'KeylaneError';
  /** The API's stable code, or `unreachable`, `unexpected_response` or `still_queued`. */
  readonly code: string;
  /** Undefined if there was no answer. */
  readonly status?: number;
  readonly field?: string;
  readonly retryAfterSeconds?: number;
  /** The key that the request was sent with. Sending it again with this key is always safe. */
  idempotencyKey?: string;

  constructor(
    message: string,
    { code, status, field, retryAfterSeconds, cause }: KeylaneErrorFacts,
  ) {
    super(message, { cause });
    this.code = code;
    this.status = status;
    this.field = field;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

/** No outcome came in time. The job keeps its place: wait for it again, do not submit anew. */
export class StillQueuedError extends KeylaneError {
  override readonly name = 'StillQueuedError';

  constructor(
    readonly jobId: string,
    cause?: unknown,
  ) {
    super(`The job ${jobId} was accepted, but its outcome did not come in time`, {
      code: 'still_queued',
      cause,
    });
  }
}
