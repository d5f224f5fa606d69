import type { Deployment } from '../../shared/engine/deployment/deployment';
import { joinDeployment } from '../../shared/engine/deployment/deployment';
import { assertPaired } from '../../shared/engine/membership/pairing';
import type { Stores } from '../../shared/engine/stores/stores';
import { closeStores, openStores } from '../../shared/engine/stores/stores';
import type { Settings } from '../../shared/features';
import { chosenFeatures, families, readSettings } from '../../shared/features';
import { connectionFault, untilConnected } from '../../shared/platform/redis/connect';
import { SetupError } from '../../shared/platform/settings/variables';
import type { Lifetime } from './lifetime';
import { loadOperations } from './own-operations';

/** Joins the deployment until the command ends. */
export async function joinFor(
  lifetime: Lifetime,
  settings: Settings,
  operationFiles: string[] = [],
): Promise<Deployment> {
  const operations = await loadOperations(operationFiles);
  lifetime.stopGraceMs = settings.stopGraceMs;
  const deployment = await joinDeployment(settings, {
    features: chosenFeatures(settings),
    operations,
  });
  lifetime.own({ stop: () => deployment.close() });
  return deployment;
}

/** Opens the stores for a one-off command, whether or not they belong together. */
export function connectFor(lifetime: Lifetime): Stores {
  const stores = openStores(readSettings(process.env, { logLevel: 'silent' }), { patient: true });
  lifetime.own({ stop: () => closeStores(stores) });
  return stores;
}

export async function assertConnected({ redis }: Stores): Promise<void> {
  await untilConnected(redis);
  if (redis.status === 'ready') return;
  const why = connectionFault(redis)?.message ?? 'it does not answer';
  throw new SetupError(`Cannot reach the Redis at REDIS_URL: ${why}`);
}

/** Opens the stores for a one-off command, which is no member of the deployment. */
export async function openStoresFor(lifetime: Lifetime): Promise<Stores> {
  const stores = connectFor(lifetime);
  await assertConnected(stores);
  await assertPaired(stores, families);
  return stores;
}
