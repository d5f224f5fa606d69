import { EventEmitter } from 'node:events';
import { Locks } from '../../platform/locks/locks';
import type { Logger } from '../../platform/logs/logger';
import { withDeadline } from '../../platform/pacing/waits';
import { connectRedis, untilConnected } from '../../platform/redis/connect';
import { SetupError } from '../../platform/settings/variables';
import { Dispatcher } from '../intake/dispatcher';
import type { Activity } from '../jobs/activity';
import { Presence } from '../membership/presence';
import type { NewGauge } from '../metrics/state';
import { Catalog } from '../operations/catalog';
import type { Operation } from '../operations/operation';
import { scheduledJob } from '../schedules/recurring';
import type { Sweep } from '../schedules/sweeps';
import { sweepTask } from '../schedules/sweeps';
import type { EngineSettings } from '../stores/settings';
import { closeStores, openStores } from '../stores/stores';
import { engineSweeps } from '../schedules/upkeep';
import type { Feature, FeatureParts } from './feature';
import { familiesOf } from './feature';

const FIRST_LOOK_MS = 1000;

/** What the API and the worker of one process share. A feature gets only the `FeatureParts` of it. */
export interface Deployment extends FeatureParts {
  features: readonly Feature[];
  locks: Locks;
  measure(gauge: NewGauge): Promise<unknown>;
  close(): Promise<void>;
}

export interface DeploymentOptions {
  features: readonly Feature[];
  /** The user's own operations. */
  operations?: readonly Operation[];
  log?: Logger;
}

/**
 * Opens the stores and joins this process to the deployment. Throws if a store answers and is set up
 * wrongly. A store that does not answer is no error, because processes and stores may start in any order.
 * Intake makes the same checks again before it sends each envelope.
 */
export async function joinDeployment(
  settings: EngineSettings,
  { features, operations: own = [], log }: DeploymentOptions,
): Promise<Deployment> {
  const operations = new Catalog(own);
  const stores = openStores(settings, { log });
  const activity: Activity = new EventEmitter();
  // Each webhook endpoint adds a listener, so Node.js's limit of ten is too low. The settings limit the
  // number of endpoints.
  activity.setMaxListeners(0);
  const presence = new Presence(stores, familiesOf([...features, ...own]), features);
  const intakeRedis = connectRedis(settings.redisUrl);
  const dispatcher = new Dispatcher(intakeRedis, settings, presence, activity);
  const locks = new Locks({ redisUrl: settings.redisUrl, prefix: settings.redisPrefix });
  const closing = new AbortController();
  const parts: FeatureParts = {
    ...{ ...stores, presence, dispatcher, activity, operations },
    closed: closing.signal,
    recordBatch: (decided) =>
      features.flatMap((each) => each.recordBatch?.(settings, decided, operations) ?? []),
  };
  const close = async (): Promise<void> => {
    closing.abort();
    await presence.stop();
    await locks.close();
    dispatcher.close();
    await closeStores(stores);
  };
  try {
    const sweeps: Sweep<FeatureParts>[] = [
      ...engineSweeps,
      ...features.flatMap((each) => each.sweeps ?? []),
    ];
    operations.add(features.flatMap((each) => each.operations?.(parts) ?? []));
    operations.add(sweeps.map((sweep) => sweepTask(parts, sweep)));
    // This throws if a schedule's input does not fit its schema. The mistake then stops the deploy, and
    // does not wait until the schedule is first due.
    for (const operation of operations.scheduled) scheduledJob(operations, operation);
    await untilConnected(intakeRedis, FIRST_LOOK_MS);
    const looking = withDeadline(dispatcher.guard.faults(), FIRST_LOOK_MS, 'Redis');
    const faults = await looking.catch(() => undefined);
    if (faults?.durability) throw new SetupError(faults.durability);
    if (faults?.shortage)
      stores.log.warn({ error: faults.shortage }, 'New jobs wait for a replica');
    await presence.start();
    return {
      ...parts,
      features,
      locks,
      measure: (gauge) => Promise.all(features.map(async (each) => each.measure?.(parts, gauge))),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
