import type { ComponentChildren, JSX } from 'preact';
import type { JobView, QueuedJob } from '../../../../../../shared/engine/jobs/job';
import type { JobDetails } from '../../../../../../shared/engine/endpoints/on-call';
import { hasFeature, path } from '../../data/api';
import { count, plural } from '../../data/format';
import { useLive } from '../../data/live';
import { Card, Facts, Loaded, Screen } from '../../parts/layout';
import { Action, IdLink, Json, Key, Name, Status, Time } from '../../parts/text';
import { DeliveryList } from '../deliveries/deliveries';
import { endingOf, openCancel, openFail } from './forms';
import { Resubmission } from './jobs';

type FactList = Record<string, ComponentChildren>;

function waitingFacts(job: QueuedJob): FactList {
  const { ahead, waitingFor, runAt, expiresAt, retryAt } = job;
  return {
    Runs: job.running ? 'Now' : runAt && <Time at={runAt} />,
    'Ahead of it': !runAt && count(ahead),
    Expires: expiresAt && <Time at={expiresAt} />,
    'Failed attempts': job.failedAttempts,
    'Next attempt': retryAt && <Time at={retryAt} />,
    'Waits for': waitingFor && <Key of={waitingFor.key} />,
    Cause: waitingFor?.error && <Name of={waitingFor.error} />,
  };
}

function statusFacts(job: JobView): FactList {
  if (job.status === 'queued') return waitingFacts(job);
  const orderId = job.status === 'succeeded' && job.result?.orderId;
  return {
    Decided: <Time at={job.finishedAt} />,
    Order: hasFeature('shop') && typeof orderId === 'string' && (
      <IdLink screen="orders" id={orderId} />
    ),
    Reason: job.status === 'rejected' && <Name of={job.reason} />,
    Cause: job.status === 'failed' && <Name of={job.error} />,
  };
}

function Job({ job, input, parked, resubmission }: JobDetails): JSX.Element {
  return (
    <>
      <Card title="Details">
        <Facts
          of={{
            Type: job.type,
            Key: <Key of={job.key} />,
            Accepted: <Time at={job.acceptedAt} />,
            ...statusFacts(job),
            Parked: parked && `Tried ${plural(parked.tries, 'time')}`,
            'After the commit': job.status !== 'queued' && parked && <Name of={parked.error} />,
            Resubmitted: resubmission && <Name of={`The new job ${endingOf(resubmission)}.`} />,
          }}
        />
      </Card>
      <div class="halves">
        <Card title="Input">
          {input === undefined ? (
            <p class="empty">
              It is kept only for a scheduled, parked or failed job, unless it was erased.
            </p>
          ) : (
            <Json of={input} />
          )}
        </Card>
        <Card title="As the API gives it">
          <Json of={job} />
        </Card>
      </div>
      {hasFeature('deliveries') && (
        <Card title="Deliveries">
          <DeliveryList filter={{ jobId: job.id }} none="It has caused no email, SMS or webhook." />
        </Card>
      )}
    </>
  );
}

function JobActions(details: JobDetails): JSX.Element {
  const { job, parked } = details;
  return (
    <>
      {job.status === 'failed' && <Resubmission {...details} />}
      {parked && <Action run={() => openFail(job)}>Fail</Action>}
      {job.status === 'queued' && <Action run={() => openCancel(job)}>Cancel the job</Action>}
    </>
  );
}

export function JobScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<JobDetails>(path`jobs/${id}/details`);
  const details = live.data;
  return (
    <Screen
      kind="Job"
      title={id}
      badge={details && <Status of={details.job.status} />}
      actions={details && <JobActions {...details} />}
    >
      <Loaded live={live}>{(details) => <Job {...details} />}</Loaded>
    </Screen>
  );
}
