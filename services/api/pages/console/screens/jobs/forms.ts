import type { Cancellation, JobView } from '../../../../../../shared/engine/jobs/job';
import type { Outcome } from '../../changes/attempt';
import { sendJob } from '../../changes/attempt';
import { check } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { linkTo } from '../../data/address';
import { call, get, path, unless } from '../../data/api';
import { shortId } from '../../data/format';
import type { JobDetails } from '../../../../../../shared/engine/endpoints/on-call';

type Named = Pick<JobView, 'id' | 'type' | 'key'>;

export function jobName({ id, type, key }: Named): string {
  return `${type} on ${key} (${shortId(id)})`;
}

/** Follows "It". */
export function endingOf(job: JobView): string {
  switch (job.status) {
    case 'queued':
      return 'is queued';
    case 'succeeded':
      return 'succeeded';
    case 'rejected':
      return `was refused: ${job.reason}`;
    case 'failed':
      return `failed: ${job.error}`;
  }
}

const STATES = {
  queued: 'pending',
  succeeded: 'done',
  rejected: 'refused',
  failed: 'refused',
} as const;

function resubmitted(job: JobView, lead: string): Outcome {
  return {
    state: STATES[job.status],
    text: `${lead} The new job ${endingOf(job)}.`,
    link: { href: linkTo('jobs', job.id), text: 'Show the new job' },
    next: async () => resubmitted(await get<JobView>(path`jobs/${job.id}`), lead),
  };
}

const COMPENSATED =
  'Its onFailure has enqueued jobs, such as a refund. Running it again does not undo them.';

export function openResubmit(failed: Named, compensated = false): void {
  openForm<{ force?: boolean }>({
    title: `Resubmit ${jobName(failed)}`,
    explanation: compensated
      ? COMPENSATED
      : 'The same request runs as a new job, at the back of the line. A job can be resubmitted once.',
    verb: 'Resubmit',
    danger: compensated,
    fields: compensated ? { force: check('Run it again all the same', false) } : {},
    prepare({ force }) {
      if (compensated && !force) return 'Tick the box if running it again is right.';
      return () => resubmitting(failed.id, force);
    },
  });
}

async function resubmitting(id: string, force?: boolean): Promise<Outcome> {
  const { body, headers } = await sendJob('POST', path`jobs/${id}/resubmit`, { force });
  const repeat = headers.get('Keylane-Repeat') === 'true';
  return resubmitted(body, repeat ? 'Already resubmitted; nothing more ran.' : 'Resubmitted.');
}

/** `isTaken` is false if the API answered that there was nothing left to fail. */
async function failing(id: string, isTaken: boolean): Promise<Outcome> {
  const { job, parked } = await get<JobDetails>(path`jobs/${id}/details`);
  if (job.status === 'queued' || parked) {
    const text = 'Asked. It is failed when its worker has stopped it.';
    return { state: 'pending', text, next: () => failing(id, isTaken) };
  }
  if (job.status === 'failed')
    return {
      state: 'done',
      text: `It ${isTaken ? 'is' : 'was already'} failed, and its key goes on.`,
    };
  if (isTaken) return { state: 'done', text: `Its key goes on. The job itself ${endingOf(job)}.` };
  return { state: 'refused', text: `Too late: it ${endingOf(job)}.` };
}

export function openFail(job: Named): void {
  openForm({
    title: `Fail ${jobName(job)}`,
    explanation:
      'It is recorded as failed and has no effect, so that the jobs behind it go on. You can resubmit it later.',
    verb: 'Fail the job',
    danger: true,
    prepare: () => async () => {
      const answer = await sendJob('POST', path`jobs/${job.id}/fail`).catch(unless(409));
      return failing(job.id, answer !== undefined);
    },
  });
}

async function cancelling(id: string): Promise<Outcome> {
  const { body, headers } = await call<Cancellation>('POST', path`jobs/${id}/cancel`, {});
  const { cancelled, job } = body;
  const wasEarlier = headers.has('Keylane-Repeat');
  if (cancelled)
    return { state: 'done', text: wasEarlier ? 'It was already cancelled.' : 'It is cancelled.' };
  if (cancelled === false) return { state: 'refused', text: `Too late: it ${endingOf(job)}.` };
  return {
    state: 'pending',
    text: 'The task is running, and has been told to stop.',
    next: () => stopping(id),
  };
}

async function stopping(id: string): Promise<Outcome> {
  const job = await get<JobView>(path`jobs/${id}`);
  if (job.status === 'queued')
    return { state: 'pending', text: 'The task has not stopped yet.', next: () => stopping(id) };
  if (job.status === 'rejected' && job.reason === 'job_cancelled')
    return { state: 'done', text: 'It is cancelled.' };
  return { state: 'refused', text: `Too late: it ${endingOf(job)}.` };
}

export function openCancel(job: Named): void {
  openForm({
    title: `Cancel ${jobName(job)}`,
    explanation: 'It ends as refused, and cannot be resubmitted.',
    verb: 'Cancel the job',
    danger: true,
    prepare: () => () => cancelling(job.id),
  });
}
