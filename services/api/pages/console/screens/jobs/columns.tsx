import type { JSX } from 'preact';
import type { JobDetails } from '../../../../../../shared/engine/endpoints/on-call';
import type { JobView, QueuedJob } from '../../../../../../shared/engine/jobs/job';
import type { ParkedKey } from '../../../../../../shared/engine/waiting/key-views';
import type { StuckJob } from '../../../../../../shared/engine/waiting/stuck';
import type { ScheduledJob } from '../../../../console/scheduled-jobs';
import { linkTo } from '../../data/address';
import { count, moment } from '../../data/format';
import type { Column } from '../../parts/table';
import { Action, Key, Name, Pill, Status, Time, TypeLink } from '../../parts/text';
import { jobName, openCancel, openFail, openResubmit } from './forms';

const WAITS = {
  slot: 'It waits for a free slot, or for its breaker to close.',
  limit: 'A rate limit holds it.',
  pause: 'Its lane is paused.',
};

/** Why a parked job has not ended. */
export function waitText({ running, retryAt, ahead, waitingFor }: QueuedJob): string | undefined {
  if (!waitingFor) return undefined;
  const { key, error, reason } = waitingFor;
  if (running) return 'It is running.';
  if (ahead > 0) return `It is behind ${count(ahead)} on ${key}.`;
  if (retryAt)
    return `It rests until ${moment(retryAt)}.${error ? ` Its last attempt: ${error}` : ''}`;
  return reason ? WAITS[reason] : error;
}

export function Resubmission({ job, resubmission, compensated }: JobDetails): JSX.Element {
  if (!resubmission)
    return (
      <Action on={jobName(job)} run={() => openResubmit(job, compensated)}>
        Resubmit
      </Action>
    );
  return (
    <>
      <a href={linkTo('jobs', resubmission.id)} aria-label={`Already resubmitted: ${jobName(job)}`}>
        Already resubmitted
      </a>
      <Status of={resubmission.status} />
    </>
  );
}

const CANCEL_COLUMN: Column<Pick<JobView, 'id' | 'type' | 'key'>> = {
  width: 100,
  cell: (job) => (
    <Action on={jobName(job)} run={() => openCancel(job)}>
      Cancel
    </Action>
  ),
};

export const FAILED_COLUMNS: Column<JobDetails>[] = [
  { title: 'Job', width: 160, cell: ({ job }) => <TypeLink {...job} /> },
  { title: 'Key', width: 170, cell: ({ job }) => <Key of={job.key} /> },
  {
    title: 'Cause',
    kind: 'prose',
    cell: ({ job }) => job.status === 'failed' && <Name of={job.error} />,
  },
  {
    title: 'Failed',
    width: 140,
    cell: ({ job }) => job.status === 'failed' && <Time at={job.finishedAt} />,
  },
  { width: 250, cell: (failure) => <Resubmission {...failure} /> },
];

export const STUCK_COLUMNS: Column<StuckJob>[] = [
  { title: 'Job', width: 160, cell: ({ jobId, type }) => <TypeLink id={jobId} type={type} /> },
  { title: 'Key', width: 170, cell: ({ key }) => <Key of={key} /> },
  { title: 'Cause', kind: 'prose', cell: ({ error }) => <Name of={error} /> },
  { title: 'Jobs behind', kind: 'number', width: 110, cell: ({ jobsBehind }) => count(jobsBehind) },
  { title: 'Keys held', kind: 'number', width: 100, cell: ({ keysBehind }) => count(keysBehind) },
  {
    width: 80,
    cell({ jobId: id, type, key }) {
      const job = { id, type, key };
      return (
        <Action on={jobName(job)} run={() => openFail(job)}>
          Fail
        </Action>
      );
    },
  },
];

export const PARKED_COLUMNS: Column<JobView>[] = [
  { title: 'Job', width: 160, cell: (job) => <TypeLink {...job} /> },
  { title: 'Key', width: 170, cell: ({ key }) => <Key of={key} /> },
  { title: 'Group', width: 120, cell: ({ group }) => <Name of={group} /> },
  {
    title: 'Why it waits',
    kind: 'prose',
    cell: (job) => (
      <Name
        of={job.status === 'queued' ? waitText(job) : 'Its work after the commit is not done.'}
      />
    ),
  },
  { title: 'Accepted', width: 140, cell: ({ acceptedAt }) => <Time at={acceptedAt} /> },
  CANCEL_COLUMN,
];

function KeyState({ stuck, error }: ParkedKey): JSX.Element {
  if (stuck) return <Pill tone="warn">stuck</Pill>;
  return <Pill tone="plain">{error ? 'retrying' : 'in turn'}</Pill>;
}

export const KEY_COLUMNS: Column<ParkedKey>[] = [
  { title: 'Key', width: 190, cell: ({ key }) => <Key of={key} /> },
  { title: 'State', width: 100, cell: (key) => <KeyState {...key} /> },
  {
    title: 'First job',
    width: 160,
    cell: ({ jobId, type }) => <TypeLink id={jobId} type={type} />,
  },
  { title: 'Its last error', kind: 'prose', cell: ({ error }) => <Name of={error} /> },
  { title: 'Accepted', width: 140, cell: ({ acceptedAt }) => <Time at={acceptedAt} /> },
  {
    title: 'Jobs',
    kind: 'number',
    width: 90,
    cell: ({ jobs, key }) => (
      <a href={linkTo('jobs', undefined, { show: 'parked', key })}>{count(jobs)}</a>
    ),
  },
];

export const SCHEDULED_COLUMNS: Column<ScheduledJob>[] = [
  { title: 'Job', cell: (job) => <TypeLink {...job} /> },
  { title: 'Key', cell: ({ key }) => <Key of={key} /> },
  { title: 'Runs', width: 200, cell: ({ runAt }) => <Time at={runAt} /> },
  CANCEL_COLUMN,
];
