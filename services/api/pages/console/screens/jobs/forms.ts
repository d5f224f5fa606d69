import type { Cancellation, JobView } from '../../../../../../shared/engine/jobs/job';
import type { Outcome } from '../../changes/attempt';
import { sendJob } from '../../changes/attempt';
import { openForm } from '../../changes/form';
import { linkTo } from '../../data/address';
import { get, path, post } from '../../data/api';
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

export function openResubmit(failed: Named): void {
  openForm({
    title: `Resubmit ${jobName(failed)}`,
    explanation:
      'The same request runs as a new job, at the back of the line. A job can be resubmitted once.',
    verb: 'Resubmit',
    prepare: () => async () => {
      const { body, headers } = await sendJob('POST', path`jobs/${failed.id}/resubmit`);
      const repeat = headers.get('Keylane-Repeat') === 'true';
      return resubmitted(body, repeat ? 'Already resubmitted; nothing more ran.' : 'Resubmitted.');
    },
  });
}

async function failing(id: string, wasDecided: boolean): Promise<Outcome> {
  const { job, parked } = await get<JobDetails>(path`jobs/${id}/details`);
  if (job.status === 'queued' || parked) {
    const text = 'Asked. It is failed when a worker reaches it.';
    return { state: 'pending', text, next: () => failing(id, wasDecided) };
  }
  if (wasDecided)
    return { state: 'done', text: `Its key goes on. The job itself ${endingOf(job)}.` };
  if (job.status === 'failed') return { state: 'done', text: 'It is failed, and its key goes on.' };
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
      const { status } = await get<JobView>(path`jobs/${job.id}`);
      await sendJob('POST', path`jobs/${job.id}/fail`);
      return failing(job.id, status !== 'queued');
    },
  });
}

async function cancelling(id: string): Promise<Outcome> {
  const { cancelled, job } = await post<Cancellation>(path`jobs/${id}/cancel`);
  if (cancelled) return { state: 'done', text: 'It is cancelled.' };
  if (cancelled === false) return { state: 'refused', text: `Too late: it ${endingOf(job)}.` };
  return {
    state: 'pending',
    text: 'The task is running, and has been told to stop.',
    next: () => stopping(id),
  };
}

async function stopping(id: string): Promise<Outcome> {
  const { status } = await get<JobView>(path`jobs/${id}`);
  if (status !== 'queued') return cancelling(id);
  return { state: 'pending', text: 'The task has not stopped yet.', next: () => stopping(id) };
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
