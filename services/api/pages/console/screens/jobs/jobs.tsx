import type { JSX } from 'preact';
import type { JobCounts, JobFilter, JobState } from '../../../../../../client/on-call';
import type { Address } from '../../data/address';
import { refiltered } from '../../data/address';
import { withQuery } from '../../data/api';
import { count, plural } from '../../data/format';
import { useLive } from '../../data/live';
import { FilterBox, Screen, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import { Action, Name } from '../../parts/text';
import {
  FAILED_COLUMNS,
  KEY_COLUMNS,
  PARKED_COLUMNS,
  SCHEDULED_COLUMNS,
  STUCK_COLUMNS,
} from './columns';
import { openCancelMany, openResubmitMany } from './many';

const TABS = {
  '': 'Failed',
  stuck: 'Stuck',
  parked: 'Parked',
  keys: 'Parked keys',
  scheduled: 'Scheduled',
};
/** A count may read many rows. */
const COUNT_EVERY_MS = 5000;
const COUNTS_SHOWN = 4;

interface Selection {
  status: JobState;
  filter: JobFilter;
}

/** How many jobs match, the largest parts of them as filters, and the button that acts on all. */
function Matching({ status, filter }: Selection): JSX.Element {
  const counts = useLive<JobCounts>(
    withQuery('job-counts', { status, ...filter }),
    COUNT_EVERY_MS,
  ).data;
  if (!counts?.total) return <div class="matching" />;
  const { total, isExact, data } = counts;
  return (
    <div class="matching">
      <p>
        <b>
          {!isExact && 'Over '}
          {plural(total, 'job')}
        </b>
        {data.slice(0, COUNTS_SHOWN).map(({ type, group, count: jobs }) => (
          <a href={refiltered({ type, group: group ?? undefined })}>
            {count(jobs)} <Name of={group ? `${type} of ${group}` : type} />
          </a>
        ))}
      </p>
      {status === 'failed' ? (
        <Action run={() => openResubmitMany(filter)}>Resubmit all that match</Action>
      ) : (
        <Action run={() => openCancelMany(status, filter)}>Cancel all that match</Action>
      )}
    </div>
  );
}

function JobList({ status, filter }: Selection): JSX.Element {
  const none = Object.values(filter).some(Boolean)
    ? `No ${status} job matches.`
    : `No job ${status === 'failed' ? 'has' : 'is'} ${status}.`;
  const words = { of: `${status} jobs`, none };
  switch (status) {
    case 'failed':
      return (
        <List
          {...words}
          route={withQuery('failed-jobs', filter)}
          columns={FAILED_COLUMNS}
          keyOf={({ job }) => job.id}
        />
      );
    case 'parked':
      return (
        <List
          {...words}
          route={withQuery('jobs', { status, ...filter })}
          columns={PARKED_COLUMNS}
          keyOf={({ id }) => id}
        />
      );
    case 'scheduled':
      return (
        <List
          {...words}
          route={withQuery('scheduled-jobs', filter)}
          columns={SCHEDULED_COLUMNS}
          keyOf={({ id }) => id}
        />
      );
  }
}

function JobsOfTab({ show, type, group, jobKey }: Address['filter']): JSX.Element {
  if (show === 'stuck')
    return (
      <List
        of="stuck jobs"
        route="stuck-jobs"
        none="No job is stuck. A task that rests between attempts is under Parked."
        columns={STUCK_COLUMNS}
        keyOf={({ jobId }) => jobId}
      />
    );
  if (show === 'keys')
    return (
      <List
        of="parked keys"
        route="parked"
        none="No key has parked jobs."
        columns={KEY_COLUMNS}
        keyOf={({ family, key }) => `${family} ${key}`}
      />
    );
  const status = show === 'parked' || show === 'scheduled' ? show : 'failed';
  const filter = { type: type || undefined, group: group || undefined, key: jobKey || undefined };
  return (
    <>
      <Matching status={status} filter={filter} />
      <JobList status={status} filter={filter} />
    </>
  );
}

export function JobsScreen({ filter: { show, type, group, key } }: Address): JSX.Element {
  return (
    <Screen title="Jobs">
      <div class="card">
        <header>
          <Tabs filter="show" options={TABS} />
          {show !== 'stuck' && show !== 'keys' && (
            <div class="actions">
              <FilterBox filter="type" label="Whole type" />
              <FilterBox filter="group" label="Whole group" />
              <FilterBox filter="key" label="Whole key" />
            </div>
          )}
        </header>
        <JobsOfTab show={show} type={type} group={group} jobKey={key} />
      </div>
    </Screen>
  );
}
