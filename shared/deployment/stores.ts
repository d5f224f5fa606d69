import type { Logger } from '../logs/logger';
import { createLogger } from '../logs/logger';
import type { Database } from '../postgres/connect';
import { connectDatabase } from '../postgres/connect';
import type { RedisClient } from '../redis/connect';
import { connectRedis } from '../redis/connect';
import type { Settings } from '../settings/settings';

export interface Stores {
  settings: Settings;
  log: Logger;
  db: Database;
  redis: RedisClient;
}

export interface StoreOptions {
  log?: Logger;
  /** Lets statements run for as long as they need. */
  patient?: boolean;
}

/** Returns at once; both stores connect in the background. */
export function openStores(settings: Settings, options: StoreOptions = {}): Stores {
  const { log = createLogger(settings.logLevel), patient } = options;
  return {
    settings,
    log,
    db: connectDatabase({ ...settings, patient }, log),
    redis: connectRedis(settings.redisUrl, log),
  };
}

export async function closeStores({ db, redis }: Stores): Promise<void> {
  redis.disconnect();
  await db.destroy();
}
