import type { FinalJob } from '../jobs/job';
import type { Stores } from '../stores/stores';
import { settledChannel } from './keys';

/** Wakes the callers who wait for the jobs. A message may be lost, so callers also look their job up. */
export function announce(
  {
    redis,
    settings,
    presence,
  }: Pick<Stores, 'redis' | 'settings'> & { presence: { layout?: { deployment: string } } },
  jobs: FinalJob[],
): void {
  if (jobs.length === 0 || !presence.layout) return;
  const channel = settledChannel(settings.redisPrefix, presence.layout.deployment);
  redis.publish(channel, JSON.stringify(jobs)).catch(() => undefined);
}
