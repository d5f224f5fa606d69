/** Something that happened, for webhooks. It commits with the job or not at all. */
export interface JobEvent {
  type: string;
  data: Record<string, unknown>;
}

export interface Success<Result> {
  status: 'succeeded';
  result: Result;
  events?: JobEvent[];
}

export interface Refusal {
  status: 'rejected';
  reason: string;
  details?: Record<string, unknown>;
  events?: JobEvent[];
}

export type Outcome<Result = object> = Success<Result> | Refusal;

export function succeed<Result extends object = Record<string, never>>(
  result: Result = {} as Result,
  events?: JobEvent[],
): Success<Result> {
  return { status: 'succeeded', result, events };
}

/** `details` appear on the job beside `reason`. */
export function reject(
  reason: string,
  details?: Record<string, unknown>,
  events?: JobEvent[],
): Refusal {
  return { status: 'rejected', reason, details, events };
}
