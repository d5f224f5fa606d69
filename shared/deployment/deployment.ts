import { EventEmitter } from 'node:events';
import { Carts } from '../carts/carts';
import { Dispatcher } from '../lanes/dispatcher';
import { Locks } from '../locks/locks';
import type { Logger } from '../logs/logger';
import { buildCatalog } from '../operations/catalog';
import type { Operation } from '../operations/operation';
import { withDeadline } from '../pacing/waits';
import { connectRedis, untilConnected } from '../redis/connect';
import type { Settings } from '../settings/settings';
import { SetupError } from '../settings/variables';
import type { Activity } from './activity';
import { Presence } from './presence';
import type { Stores } from './stores';
import { closeStores, openStores } from './stores';

const FIRST_LOOK_MS = 1000;

/** What the API and the worker of one process share. */
export interface Deployment extends Stores {
  /** Built-in and the user's own, by name. */
  operations: ReadonlyMap<string, Operation>;
  ownOperations: readonly Operation[];
  presence: Presence;
  dispatcher: Dispatcher;
  locks: Locks;
  carts: Carts;
  activity: Activity;
  close(): Promise<void>;
}

export interface DeploymentOptions {
  operations?: readonly Operation[];
  log?: Logger;
}

/**
 * Throws if a store that can be reached is unfit. One that cannot be reached is no error:
 * processes start in any order, and intake makes the same checks before each envelope.
 */
export async function joinDeployment(
  settings: Settings,
  { operations: ownOperations = [], log }: DeploymentOptions = {},
): Promise<Deployment> {
  const stores = openStores(settings, { log });
  const activity: Activity = new EventEmitter();
  const presence = new Presence(stores);
  const intakeRedis = connectRedis(settings.redisUrl);
  const dispatcher = new Dispatcher(intakeRedis, settings, presence, activity);
  const locks = new Locks({ redisUrl: settings.redisUrl, prefix: settings.redisPrefix });
  const carts = new Carts(stores.redis, settings, dispatcher.guard);
  const close = async (): Promise<void> => {
    await presence.stop();
    await locks.close();
    await dispatcher.close();
    await closeStores(stores);
  };
  try {
    const operations = buildCatalog({ ...stores, carts }, ownOperations);
    await untilConnected(intakeRedis, FIRST_LOOK_MS);
    const looking = withDeadline(dispatcher.guard.durabilityFault(), FIRST_LOOK_MS, 'Redis');
    const fault = await looking.catch(() => undefined);
    if (fault) throw new SetupError(fault);
    presence.start();
    await presence.untilKnown().catch(() => presence.expelled.throwIfAborted());
    const shared = { operations, ownOperations, presence, dispatcher, locks, carts, activity };
    return { ...stores, ...shared, close };
  } catch (error) {
    await close();
    throw error;
  }
}
