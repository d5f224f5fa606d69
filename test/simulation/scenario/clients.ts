import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { Deployment } from '../deployment/deployment';
import type { Sent } from '../history';

const RESEND_MS = 30;
/** The share of requests that a nervous caller sends twice. */
const SENT_TWICE = 0.05;

async function sendUntilAccepted({ world, apis }: Deployment, sent: Sent[]): Promise<void> {
  const requests = sent.map(({ job }) => job);
  const tryOnce = (): Promise<boolean> =>
    world
      .pick(apis)
      .dispatch(requests)
      .then(
        () => true,
        () => false,
      );
  while (!(await tryOnce())) await world.sleep(RESEND_MS);
  for (const each of sent) each.acceptedAt = Math.min(each.acceptedAt, world.now);
}

/** Sends the requests to any API, again and again until one has accepted them. */
export async function send(
  deployment: Deployment,
  jobs: QueuedRequest[],
  { isInCrowd = false } = {},
): Promise<void> {
  const { world, history } = deployment;
  const sent = jobs.map((job) => ({ job, sentAt: world.now, acceptedAt: Infinity, isInCrowd }));
  for (const each of sent) history.sent.set(each.job.id, each);
  for (const job of jobs) job.acceptedAt = Math.floor(world.now);
  world.note(() => `sent: ${jobs.map((job) => JSON.stringify(job)).join('\n                 ')}`);
  const copies = world.chance(SENT_TWICE) ? [sent, sent] : [sent];
  await Promise.all(copies.map((copy) => sendUntilAccepted(deployment, copy)));
}

/** Commits timers, as a caller's own transaction does. */
export function schedule(
  { world, history, database }: Deployment,
  jobs: QueuedRequest[],
  runAt: number,
): void {
  for (const job of jobs) {
    world.note(() => `scheduled for ${runAt.toFixed(1)}: ${JSON.stringify(job)}`);
    history.sent.set(job.id, { job, sentAt: runAt, acceptedAt: Infinity, isTimer: true });
    database.setTimer(job, runAt);
  }
}
