import { isDeepStrictEqual } from 'node:util';
import { describeError } from '../../platform/logs/logger';
import { EXPIRED, SUPERSEDED } from '../operations/outcome';
import type { TaskTerms } from '../operations/task';
import type { Breaker } from './breaker';
import type { LaneJob, WaitingPorts } from './ports';
import { endingAfterLapses, stuck, unreadable } from './retries';
import type { Run } from './run';
import { TaskAttempt } from './task-attempt';

/** While an earlier parked job has the same idempotency key, a task rests this long between two checks. */
const KEY_IN_USE_REST_MS = 200;

type Ports = Pick<WaitingPorts, 'table' | 'operations' | 'clock' | 'onAttempt'>;

/**
 * For `latestOnly`: the tasks that are skipped because a later task on the same keys will run. If A, B and C
 * follow each other directly, A and B are superseded. If C has expired, B runs and only A is superseded.
 */
function superseded(run: Run): LaneJob[] {
  const { jobs, first, entries } = run;
  if (run.isRetry || first.tries + first.lapses > 0 || run.job.keys.length === 0) return [];
  const end = jobs.findIndex(({ keys }) => !isDeepStrictEqual(keys, run.job.keys));
  const alike = end < 0 ? jobs : jobs.slice(0, end);
  const mustNotRun = new Set(entries.flatMap((entry) => entry.mustNotRun ?? []));
  const latest = alike.findLastIndex(({ id }) => !mustNotRun.has(id));
  return alike.slice(0, Math.max(latest, 0));
}

/** Ends or puts off the run's task if it must not be called now. Gives true if it did so. */
function passOver(run: Run, { latestOnly }: TaskTerms): boolean {
  const { job, stopWith } = run;
  const { known, lapses, tries } = run.first;
  const verdict = endingAfterLapses(lapses);
  const outdated = latestOnly ? superseded(run) : [];
  if (known === 'ended') run.finish([job.id]);
  else if (stopWith || known === 'expired')
    run.end({ job, ending: stopWith ?? EXPIRED, withdrawn: true });
  // A task that has already had an attempt goes on to its own ending, even if another job has used its
  // idempotency key since.
  else if (known === 'key-used' && tries === 0) run.end({ job });
  else if (known === 'key-in-use') run.putOff(job, { restMs: KEY_IN_USE_REST_MS });
  else if (verdict) run.end({ job, ending: verdict });
  else if (outdated.length > 0)
    for (const each of outdated) run.end({ job: each, ending: SUPERSEDED });
  else return false;
  return true;
}

/** The run's job as this worker's schema reads it. If the schema cannot, puts it off and gives undefined. */
async function readJob({ operations, clock }: Ports, run: Run): Promise<LaneJob | undefined> {
  try {
    const job = await operations.adapt(run.job);
    if (!job) run.putOff(run.job, unreadable(run.job));
    return job;
  } catch (error) {
    run.putOff(run.job, { ...stuck(describeError(error), run.first, clock), failed: false });
    return undefined;
  }
}

/** Works on the run's task and notes the result on the run. Never rejects. */
export async function workOnTask(
  ports: Ports,
  run: Run,
  terms: TaskTerms,
  breaker: Breaker,
): Promise<void> {
  if (passOver(run, terms)) return;
  const job = ports.operations.knows(run.job) ? run.job : await readJob(ports, run);
  if (job && !run.isAborted && ports.clock.now() < run.claimedUntil)
    await new TaskAttempt(ports, run, terms).make(job, breaker);
}

/** An `onFailure` that throws is called again until it is mended, so that no refund is lost. */
export async function workOnNotice(ports: Ports, run: Run): Promise<void> {
  const job = await readJob(ports, run);
  try {
    if (job) run.end({ job, followUps: ports.table.runNotice(job) });
  } catch (error) {
    const why = `The onFailure of the job ${run.job.notice?.jobId} threw: ${describeError(error)}`;
    run.putOff(run.job, stuck(why, run.first, ports.clock));
  }
}
