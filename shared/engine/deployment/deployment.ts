import { EventEmitter } from 'node:events';
import { Locks } from '../../platform/locks/locks';
import type { Logger } from '../../platform/logs/logger';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { withDeadline } from '../../platform/pacing/waits';
import type { Statement } from '../../platform/postgres/connect';
import { connectRedis, untilConnected } from '../../platform/redis/connect';
import { SetupError } from '../../platform/settings/variables';
import { Dispatcher } from '../intake/dispatcher';
import type { Activity } from '../jobs/activity';
import { Presence } from '../membership/presence';
import type { NewGauge } from '../metrics/state';
import { Catalog } from '../operations/catalog';
import type { DecidedJob, Operation } from '../operations/operation';
import type { EngineSettings } from '../stores/settings';
import { closeStores, openStores } from '../stores/stores';
import type { Feature, FeatureParts } from './feature';
import { familiesOf } from './feature';

const FIRST_LOOK_MS = 1000;
const REGISTER_RETRY_MS = 500;

/** What the API and the worker of one process share. Only they get it whole. */
export interface Deployment extends FeatureParts {
  features: readonly Feature[];
  operations: Catalog;
  locks: Locks;
  recordBatch(decided: DecidedJob[]): Statement[];
  measure(gauge: NewGauge): Promise<unknown>;
  close(): Promise<void>;
}

export interface DeploymentOptions {
  features: readonly Feature[];
  /** The user's own. */
  operations?: readonly Operation[];
  log?: Logger;
}

/**
 * Throws if a store that can be reached is unfit. One that cannot be reached is no error:
 * processes start in any order, and intake makes the same checks before each envelope.
 */
export async function joinDeployment(
  settings: EngineSettings,
  { features, operations: own = [], log }: DeploymentOptions,
): Promise<Deployment> {
  const stores = openStores(settings, { log });
  const activity: Activity = new EventEmitter();
  // Each delivery worker listens, and settings limit how many there are.
  activity.setMaxListeners(0);
  const presence = new Presence(stores, familiesOf(features), features);
  const intakeRedis = connectRedis(settings.redisUrl);
  const dispatcher = new Dispatcher(intakeRedis, settings, presence, activity);
  const locks = new Locks({ redisUrl: settings.redisUrl, prefix: settings.redisPrefix });
  const parts: FeatureParts = { ...stores, presence, dispatcher, activity };
  let registering: Stoppable | undefined;
  const close = async (): Promise<void> => {
    await registering?.stop();
    await presence.stop();
    await locks.close();
    dispatcher.close();
    await closeStores(stores);
  };
  try {
    const builtIn = features.flatMap((feature) => feature.operations?.(parts) ?? []);
    const operations = new Catalog(builtIn, own);
    await untilConnected(intakeRedis, FIRST_LOOK_MS);
    const looking = withDeadline(dispatcher.guard.faults(), FIRST_LOOK_MS, 'Redis');
    const faults = await looking.catch(() => undefined);
    if (faults?.durability) throw new SetupError(faults.durability);
    if (faults?.shortage)
      stores.log.warn({ error: faults.shortage }, 'New jobs wait for a replica');
    await presence.start();
    const registered = operations.register(stores.db);
    await withDeadline(registered, FIRST_LOOK_MS, 'PostgreSQL').catch(() => undefined);
    registering = repeat(
      'Recording operations',
      REGISTER_RETRY_MS,
      stores.log,
      async () => presence.layout && operations.register(stores.db),
    );
    return {
      ...parts,
      features,
      operations,
      locks,
      recordBatch: (decided) =>
        features.flatMap((each) => each.recordBatch?.(settings, decided, operations) ?? []),
      measure: (gauge) => Promise.all(features.map(async (each) => each.measure?.(parts, gauge))),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
