import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Eraser, Progress, Step } from '../../engine/erasure/eraser';
import {
  awaitUndecidedJobs,
  readLastTimer,
  scrubJobs,
  stepsBeforeFeatures,
} from '../../engine/erasure/jobs';
import type { Operation } from '../../engine/operations/operation';
import { retryLater } from '../../engine/operations/outcome';
import { defineTask } from '../../engine/operations/task';
import { backgroundFamily } from '../../engine/routing/lanes';
import { describeError } from '../../platform/logs/logger';
import { findOpenErasure, noteProgress } from './records';

const WAIT_MS = 1000;
/**
 * A new job that names the person may appear while the tables are being erased. The tables are then
 * erased again, up to this many times in all.
 */
const MAX_ROUNDS = 3;

export const erasureJob = {
  name: 'erasure.step',
  family: backgroundFamily,
  keys: (): string[] => [],
  cancellable: false,
};

const place = z.object({
  id: z.string(),
  /** How many steps there are. If a deploy has changed that, the erasure starts again. */
  of: z.int().optional(),
  step: z.int().optional(),
  round: z.int().optional(),
  cursor: z.string().nullish(),
  lastTimer: z.string().optional(),
});

type Place = z.output<typeof place>;

/**
 * Defines the task that carries out erasures. An erasure is a chain of these jobs: each takes one
 * step, and enqueues the next job.
 */
export function erasureStep(parts: FeatureParts, erasers: Eraser<FeatureParts>[]): Operation {
  const { db } = parts;
  // A table is erased before the tables that are copied from it. Otherwise the person could be
  // copied into a table that was already erased.
  const steps = [
    ...stepsBeforeFeatures,
    scrubJobs,
    ...erasers.flatMap((each) => each.steps),
    awaitUndecidedJobs,
  ];

  /** Runs one step. Gives the input of the next job, or no `next` if the erasure is done. */
  async function takeStep(given: Place): Promise<{ next?: Place; waitingFor?: string }> {
    const erasure = await findOpenErasure(db, given.id);
    if (!erasure) return {};
    const at =
      given.of === steps.length
        ? given
        : { id: given.id, of: steps.length, lastTimer: await readLastTimer(db) };
    const { step = 0, round = 1, cursor = null, lastTimer = '0' } = at;
    const { subject, requestedAt } = erasure;
    const person = {
      ...subject,
      aliases: new Map(erasers.flatMap((each) => each.aliases?.(subject) ?? [])),
    };
    const progress = await (steps[step] as Step<FeatureParts>)(parts, {
      person,
      requestedAt,
      cursor,
      lastTimer,
    }).catch((error): Progress => ({ waitingFor: `another try, after: ${describeError(error)}` }));
    if (progress === 'done')
      return step + 1 < steps.length ? { next: { ...at, step: step + 1, cursor: null } } : {};
    if (step + 1 === steps.length && round < MAX_ROUNDS)
      return { next: { ...at, step: stepsBeforeFeatures.length - 1, round: round + 1 } };
    const { waitingFor } = progress as { waitingFor?: string };
    return {
      next: { ...at, cursor: progress.cursor === undefined ? cursor : progress.cursor },
      waitingFor,
    };
  }

  return defineTask({
    ...erasureJob,
    schema: place,
    concurrency: 2,
    attempts: 1000,
    maxBackoffMs: WAIT_MS,
    timeoutMs: 60_000,
    async run({ input, enqueue }) {
      const { next, waitingFor } = await takeStep(input);
      await noteProgress(db, input.id, next ? { waitingFor } : 'done');
      if (waitingFor && isDeepStrictEqual(next, { cursor: null, ...input }))
        return retryLater(WAIT_MS);
      if (next) enqueue(erasureJob.name, next);
    },
    onFailure: ({ input, enqueue }) => void enqueue(erasureJob.name, { id: input.id }),
  });
}
