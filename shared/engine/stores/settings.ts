import { z } from 'zod';
import { LOG_LEVELS } from '../../platform/logs/logger';
import { databaseUrlFault } from '../../platform/postgres/url';
import { redisUrlFault } from '../../platform/redis/url';
import type { ValuesOf } from '../../platform/settings/variables';
import {
  checkedText,
  choice,
  count,
  lifetimeVariable,
  list,
  variable,
} from '../../platform/settings/variables';
import { MAX_LANES } from '../routing/lanes';
import { NAMED_KEY, parseNamedKey } from './named-keys';

const MIN_KEY_CHARS = 16;
const MIN_SECRET_CHARS = 32;

const accessKey = z
  .string()
  .min(MIN_KEY_CHARS, `must hold keys of ${MIN_KEY_CHARS} characters or more`)
  .regex(/^[!-~]+$/, 'must hold keys of visible ASCII characters, separated by commas');

const accessKeys = list(accessKey);

const namedKeys = list(
  z
    .string()
    .regex(NAMED_KEY, 'must hold entries like till:purchases+orders:<key>, separated by commas')
    .superRefine((entry, context) => {
      const fault = accessKey.safeParse(parseNamedKey(entry).key).error?.issues[0];
      if (fault) context.addIssue(fault.message);
    }),
);

/** All that `keylane migrate` needs. */
export const databaseVariables = {
  databaseUrl: variable('DATABASE_URL', checkedText(databaseUrlFault)),
  databasePool: variable('KEYLANE_DATABASE_POOL', count(1, 1000).default(10)),
  lanes: variable('KEYLANE_LANES', count(1, MAX_LANES).default(4)),
  logLevel: variable('LOG_LEVEL', choice(LOG_LEVELS).default('info')),
};

export const listenVariables = {
  host: variable('HOST', z.string().default('127.0.0.1')),
  port: variable('PORT', count(0, 65_535).default(3000)),
};

export const workerListenVariables = {
  host: listenVariables.host,
  // Any free port, so that workers collide neither with each other nor with an API.
  port: variable('KEYLANE_WORKER_PORT', count(0, 65_535).default(0)),
};

export const engineVariables = {
  ...databaseVariables,
  redisUrl: variable('REDIS_URL', checkedText(redisUrlFault)),
  redisPrefix: variable(
    'KEYLANE_REDIS_PREFIX',
    z
      .string()
      .regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, dots, dashes or underscores')
      .default('keylane'),
  ),
  redisReplicas: variable('KEYLANE_REDIS_REPLICAS', count(0, 16).optional()),
  redisAllow: variable('KEYLANE_REDIS_ALLOW', list(choice(['eviction', 'data-loss']))),
  apiKeys: variable('KEYLANE_API_KEYS', accessKeys),
  adminKeys: variable('KEYLANE_ADMIN_KEYS', accessKeys),
  namedKeys: variable('KEYLANE_NAMED_KEYS', namedKeys),
  metricsKeys: variable('KEYLANE_METRICS_KEYS', accessKeys),
  secret: variable(
    'KEYLANE_SECRET',
    z.string().min(MIN_SECRET_CHARS, `must have ${MIN_SECRET_CHARS} characters or more`).optional(),
  ),
  backlogLimit: variable('KEYLANE_BACKLOG_LIMIT', count(1, 100_000_000).default(1_000_000)),
  batchSize: variable('KEYLANE_BATCH_SIZE', count(1, 10_000).default(2000)),
  batchTimeoutMs: variable('KEYLANE_BATCH_TIMEOUT_MS', count(100, 600_000).default(20_000)),
  leaseMs: variable('KEYLANE_LEASE_MS', count(500, 60_000).default(5000)),
  stopGraceMs: variable('KEYLANE_STOP_GRACE_MS', count(0, 3_600_000).default(2000)),
  retentionDays: lifetimeVariable('KEYLANE_RETENTION_DAYS', count(1, 3650).default(7)),
};

export type EngineSettings = ValuesOf<typeof engineVariables>;
