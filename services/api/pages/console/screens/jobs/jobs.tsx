import type { JSX } from 'preact';
import type { ParkedKey } from '../../../../../../shared/engine/waiting/key-views';
import type { JobDetails } from '../../../../../../shared/engine/endpoints/on-call';
import type { ScheduledJob } from '../../../../console/scheduled-jobs';
import type { Address } from '../../data/address';
import { linkTo } from '../../data/address';
import { count } from '../../data/format';
import { Screen, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, Key, Name, Status, Time } from '../../parts/text';
import { jobName, openCancel, openFail, openResubmit } from './forms';

function TypeLink({ id, type }: { id: string; type: string }): JSX.Element {
  return (
    <a href={linkTo('jobs', id)} title={id}>
      {type}
    </a>
  );
}

export function Resubmission({ job, resubmission }: JobDetails): JSX.Element {
  if (!resubmission)
    return (
      <Action on={jobName(job)} run={() => openResubmit(job)}>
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

const FAILED_COLUMNS: Column<JobDetails>[] = [
  { title: 'Job', width: 160, cell: ({ job }) => <TypeLink id={job.id} type={job.type} /> },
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

const PARKED_COLUMNS: Column<ParkedKey>[] = [
  {
    title: 'First job',
    width: 160,
    cell: ({ jobId, type }) => <TypeLink id={jobId} type={type} />,
  },
  { title: 'Key', width: 170, cell: ({ key }) => <Key of={key} /> },
  {
    title: 'Cause',
    kind: 'prose',
    cell: ({ error }) => <Name of={error ?? 'It is running, or waits its turn.'} />,
  },
  { title: 'Jobs', kind: 'number', width: 80, cell: ({ jobs }) => count(jobs) },
  { title: 'Accepted', width: 140, cell: ({ acceptedAt }) => <Time at={acceptedAt} /> },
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

const SCHEDULED_COLUMNS: Column<ScheduledJob>[] = [
  { title: 'Job', cell: (job) => <TypeLink id={job.id} type={job.type} /> },
  { title: 'Key', cell: ({ key }) => <Key of={key} /> },
  { title: 'Runs', width: 200, cell: ({ runAt }) => <Time at={runAt} /> },
  {
    width: 100,
    cell: (job) => (
      <Action on={jobName(job)} run={() => openCancel(job)}>
        Cancel
      </Action>
    ),
  },
];

function JobList({ show }: { show?: string }): JSX.Element {
  switch (show) {
    case 'scheduled':
      return (
        <List
          of="scheduled jobs"
          route="scheduled-jobs"
          none="No job is scheduled."
          columns={SCHEDULED_COLUMNS}
          keyOf={({ id }) => id}
        />
      );
    case 'parked':
      // By its first job too, so that the next job in line never takes over a row's Fail.
      return (
        <List
          of="parked keys"
          route="parked"
          none="No job is parked."
          columns={PARKED_COLUMNS}
          keyOf={({ jobId, key }) => `${jobId} ${key}`}
        />
      );
    default:
      return (
        <List
          of="failed jobs"
          route="failed-jobs"
          none="No job has failed."
          columns={FAILED_COLUMNS}
          keyOf={({ job }) => job.id}
        />
      );
  }
}

export function JobsScreen({ filter }: Address): JSX.Element {
  return (
    <Screen title="Jobs">
      <div class="card">
        <header>
          <Tabs
            filter="show"
            options={{ '': 'Failed', parked: 'Parked', scheduled: 'Scheduled' }}
          />
        </header>
        <JobList show={filter.show} />
      </div>
    </Screen>
  );
}
