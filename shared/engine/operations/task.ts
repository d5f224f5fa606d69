import type { z } from 'zod';
import type { AsJson } from '../../platform/input/json';
import type { AnyRefusal, AnyResult } from '../jobs/job';
import { assertDefinition } from './definition';
import type { Common, Declared, Operation, Tasked } from './operation';
import type { Outcome, ResultOf, Success, WhyOf } from './outcome';

/** A task's settings, with the defaults filled in. */
export interface TaskTerms extends Pick<Tasked, 'groupConcurrency' | 'rateLimit' | 'latestOnly'> {
  attempts: number;
  backoffMs: number;
  maxBackoffMs: number;
  concurrency: number;
  timeoutMs: number;
}

export function termsOf({
  attempts = 10,
  backoffMs = 500,
  maxBackoffMs = 3_600_000,
  concurrency = 20,
  timeoutMs = 30_000,
  groupConcurrency,
  rateLimit,
  latestOnly,
}: Partial<TaskTerms>): TaskTerms {
  return {
    attempts,
    backoffMs,
    maxBackoffMs,
    concurrency,
    timeoutMs,
    groupConcurrency,
    rateLimit,
    latestOnly,
  };
}

/** Work outside any transaction, such as an HTTP call. It is listed and submitted like an operation. */
export function defineTask<
  Input,
  Raw,
  Out extends Outcome<Declared<Result, object>, Declared<z.output<Why>, { reason: string }>> =
    Success<never>,
  Result extends object = never,
  Why extends z.ZodObject = never,
>(
  task: Omit<
    Common<Input, Raw, NoInfer<Declared<Result, AnyResult>>, AnyRefusal>,
    'result' | 'refusals' | 'resolveKeys' | 'afterCommit' | 'timeoutMs'
  > & {
    result?: z.ZodType<Result>;
    refusals?: readonly Why[];
    /** How long one attempt may take. Default 30,000. */
    timeoutMs?: number;
  } & Tasked<Input, Out>,
): Operation<
  Input,
  Raw,
  Declared<Result, Declared<AsJson<ResultOf<Out>>, AnyResult>>,
  Declared<z.output<Why>, AsJson<WhyOf<Out>>>
> {
  // `run` is always set, even to undefined. A task that lacks it is then asked for `run`, not for `handle`.
  assertDefinition({ ...task, run: (Object(task) as { run?: unknown }).run });
  return task as never;
}
