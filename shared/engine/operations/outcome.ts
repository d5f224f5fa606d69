import { z } from 'zod';
import type { AnyRefusal } from '../jobs/job';
import { assertOptions } from './options';

/** Something that happened, for webhooks. It commits with the job or not at all. */
export interface JobEvent {
  type: string;
  data: Record<string, unknown>;
  /**
   * The job id that the event shows in place of its own job's id. Set it if the job's result is a secret,
   * since the id is enough to read that result.
   */
  jobId?: string;
}

export interface Success<Result> {
  status: 'succeeded';
  result: Result;
  events?: JobEvent[];
}

export interface Refusal<Reason extends string = string, Details = Record<string, unknown>> {
  status: 'rejected';
  reason: Reason;
  details?: Details;
  events?: JobEvent[];
}

/** `Why` is a refusal as callers see it: its reason, with the details beside it. */
export type RefusalFor<Why> = Why extends { reason: infer Reason extends string }
  ? Refusal<Reason, Omit<Why, 'reason'>>
  : never;

export type Outcome<Result = object, Why = AnyRefusal> = Success<Result> | RefusalFor<Why>;

export type ResultOf<Out> = Out extends Success<infer Result> ? Result : never;

export type WhyOf<Out> =
  Out extends Refusal<infer Reason, infer Details> ? { reason: Reason } & Details : never;

export function succeed<Result extends object = Record<string, never>>(
  result: Result = {} as Result,
  events?: JobEvent[],
): Success<NoInfer<Result>> {
  return { status: 'succeeded', result, events };
}

/** `details` appear on the job beside `reason`. */
export function reject<const Reason extends string, Details extends object = object>(
  reason: Reason,
  details?: Details,
  events?: JobEvent[],
): Refusal<NoInfer<Reason>, NoInfer<Details>> {
  return { status: 'rejected', reason, details, events };
}

/** The schema of refusals that have the same details, for an operation's `refusals`. */
export function refusal<
  const Reason extends string,
  Details extends z.ZodRawShape = Record<never, never>,
>(
  reasons: readonly Reason[],
  details?: Details,
): z.ZodObject<{ reason: z.ZodEnum<{ [Each in Reason]: Each }> } & NoInfer<Details>> {
  return z.object({ reason: z.enum(reasons), ...details }) as never;
}

export interface RetryLater {
  status: 'deferred';
  ms: number;
  all: boolean;
}

const MAX_RETRY_LATER_MS = 30 * 86_400_000;

/**
 * A task returns this to be tried again after `ms`, without using up an attempt. With `all`, no task of the
 * same type and group starts until then. If the task has no group, that applies to its whole type.
 */
export function retryLater(ms: number, options: { all?: boolean } = {}): RetryLater {
  assertOptions(options, ['all']);
  if (!(typeof ms === 'number' && ms >= 0 && ms <= MAX_RETRY_LATER_MS))
    throw new RangeError(
      `retryLater needs from 0 to ${MAX_RETRY_LATER_MS} milliseconds, and got ${ms}`,
    );
  return { status: 'deferred', ms, all: options.all === true };
}

export const CANCELLED = reject('job_cancelled');
export const EXPIRED = reject('job_expired');
export const SUPERSEDED = reject('superseded');
