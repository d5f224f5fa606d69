import type { Deployment } from '../../shared/deployment/deployment';
import type { Listener } from '../../shared/http/listen';
import { listen } from '../../shared/http/listen';
import { unavailable } from '../../shared/input/problem';
import { Metrics } from '../../shared/metrics/metrics';
import { withDeadline } from '../../shared/pacing/waits';
import { SetupError } from '../../shared/settings/variables';
import { createApp } from '../api/app';
import { monitoringRouter } from '../api/monitoring';
import { redisUnavailable } from '../../shared/redis/promptly';

const REDIS_DEADLINE_MS = 1000;

async function assertWorking({ presence }: Deployment): Promise<void> {
  await presence.untilKnown();
  await withDeadline(presence.beat(), REDIS_DEADLINE_MS, 'Redis').catch((error) => {
    throw redisUnavailable(error);
  });
  const report = presence.describeWorker?.();
  if (!report) throw unavailable('The worker is starting or stopping.');
  if (!report.reachesDatabase) throw unavailable('PostgreSQL is unavailable.');
}

/** Serves a worker's health and metrics, and nothing of the API. */
export function listenForWorker(
  deployment: Deployment,
  address: { host: string; port: number },
): Promise<Listener> {
  const { log, settings } = deployment;
  const ready = (): Promise<void> => assertWorking(deployment);
  const app = createApp(log, monitoringRouter(settings, new Metrics(deployment), ready));
  return listen(app, address).catch(({ message }: Error) => {
    throw new SetupError(message.replace(/\bPORT\b/, 'KEYLANE_WORKER_PORT'));
  });
}
