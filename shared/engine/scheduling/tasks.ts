import { isDeepStrictEqual } from 'node:util';
import { describeError } from '../../platform/logs/logger';
import { EXPIRED, SUPERSEDED } from '../operations/outcome';
import type { TaskTerms } from '../operations/task';
import type { Breaker } from './breaker';
import type { LaneJob, WaitingPorts } from './ports';
import { endingAfterLapses, stuck, unreadable } from './retries';
import type { Portion } from './portion';
import { TaskAttempt } from './task-attempt';

/** While an earlier parked job has the same idempotency key, a task rests this long between two checks. */
const KEY_IN_USE_REST_MS = 200;

type Ports = Pick<WaitingPorts, 'table' | 'operations' | 'clock' | 'onAttempt'>;

/**
 * For `latestOnly`: the tasks that are skipped because a later task on the same keys will run. If A, B and C
 * follow each other directly, A and B are superseded. If C has expired, B runs and only A is superseded.
 */
function superseded(portion: Portion): LaneJob[] {
  const { jobs, first, entries } = portion;
  if (portion.isRetry || first.tries + first.lapses > 0 || portion.job.keys.length === 0) return [];
  const end = jobs.findIndex(({ keys }) => !isDeepStrictEqual(keys, portion.job.keys));
  const alike = end < 0 ? jobs : jobs.slice(0, end);
  const mustNotRun = new Set(entries.flatMap((entry) => entry.mustNotRun ?? []));
  const latest = alike.findLastIndex(({ id }) => !mustNotRun.has(id));
  return alike.slice(0, Math.max(latest, 0));
}

/** Ends or puts off the portion's task if it must not be called now. Gives true if it did so. */
function passOver(portion: Portion, { latestOnly }: TaskTerms): boolean {
  const { job, stopWith } = portion;
  const { known, lapses, tries } = portion.first;
  const verdict = endingAfterLapses(lapses);
  const outdated = latestOnly ? superseded(portion) : [];
  if (known === 'ended') portion.finish([job.id]);
  else if (stopWith || known === 'expired')
    portion.end({ job, ending: stopWith ?? EXPIRED, withdrawn: true });
  // A task that has already had an attempt goes on to its own ending, even if another job has used its
  // idempotency key since.
  else if (known === 'key-used' && tries === 0) portion.end({ job });
  else if (known === 'key-in-use') portion.putOff(job, { restMs: KEY_IN_USE_REST_MS });
  else if (verdict) portion.end({ job, ending: verdict });
  else if (outdated.length > 0)
    for (const each of outdated) portion.end({ job: each, ending: SUPERSEDED });
  else return false;
  return true;
}

/** The portion's job as this worker's schema reads it. If the schema cannot, puts it off and gives undefined. */
async function readJob(
  { operations, clock }: Ports,
  portion: Portion,
): Promise<LaneJob | undefined> {
  try {
    const job = await operations.adapt(portion.job);
    if (!job) portion.putOff(portion.job, unreadable(portion.job));
    return job;
  } catch (error) {
    portion.putOff(portion.job, {
      ...stuck(describeError(error), portion.first, clock),
      failed: false,
    });
    return undefined;
  }
}

/** Works on the portion's task and notes the result on the portion. Never rejects. */
export async function workOnTask(
  ports: Ports,
  portion: Portion,
  terms: TaskTerms,
  breaker: Breaker,
): Promise<void> {
  if (passOver(portion, terms)) return;
  const job = ports.operations.knows(portion.job) ? portion.job : await readJob(ports, portion);
  if (job && !portion.isAborted && ports.clock.now() < portion.claimedUntil)
    await new TaskAttempt(ports, portion, terms).make(job, breaker);
}

/** An `onFailure` that throws is called again until it is mended, so that no refund is lost. */
export async function workOnNotice(ports: Ports, portion: Portion): Promise<void> {
  const job = await readJob(ports, portion);
  try {
    if (job) portion.end({ job, followUps: ports.table.runNotice(job) });
  } catch (error) {
    const why = `The onFailure of the job ${portion.job.notice?.jobId} threw: ${describeError(error)}`;
    portion.putOff(portion.job, stuck(why, portion.first, ports.clock));
  }
}
