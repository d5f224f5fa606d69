import { checkAccess } from '../../../shared/engine/membership/access';
import { ClockCheck } from '../../../shared/engine/membership/clock';
import type { Stores } from '../../../shared/engine/stores/stores';
import { primariesOf } from '../../../shared/platform/redis/connect';
import type { DurabilitySettings } from '../../../shared/platform/redis/durability';
import {
  diskFault,
  evictionFault,
  noReplicaFault,
  replicaFault,
  shortageFault,
  waitFault,
} from '../../../shared/platform/redis/durability';
import type { RedisFacts } from '../../../shared/platform/redis/facts';
import { readRedisFacts } from '../../../shared/platform/redis/facts';
import { memoryFault } from '../../../shared/platform/redis/guard';
import { assertConnected } from '../join';
import type { Findings } from './findings';

const OLDEST_VERSION = 7;

type Rule = (facts: RedisFacts, settings: DurabilitySettings) => string | undefined;

const versionFault: Rule = ({ version = '' }) =>
  parseInt(version) < OLDEST_VERSION ? `It is version ${version}. Upgrade it.` : undefined;

const limitFault: Rule = (facts) =>
  facts.maxBytes === 0
    ? "Nothing stops intake or carts before the machine's memory runs out. Set maxmemory."
    : memoryFault(facts, 'lasting')?.concat(' Carts cannot grow. Raise maxmemory.');

/** A failover makes one of the replicas the primary. */
const failoverFault: Rule = (facts, settings) =>
  shortageFault({ ...facts, replicas: facts.replicas - 1 }, settings) &&
  `A failover would leave ${facts.replicas - 1} replica(s), too few to confirm jobs on. Requests ` +
    'would get 503 until a new one has caught up, which can take minutes. Add a replica.';

const REQUIRED: [string, Rule][] = [
  [`Redis is ${OLDEST_VERSION} or later`, versionFault],
  ['Redis does not evict jobs', evictionFault],
  ['Redis keeps accepted jobs in a crash', (...all) => diskFault(...all) ?? noReplicaFault(...all)],
  ['Redis can confirm jobs on its replicas', (...all) => waitFault(...all) ?? replicaFault(...all)],
  ['Redis has memory for jobs', (facts) => memoryFault(facts, 'ordinary')],
];

/** Resolves to whether Redis can be reached and runs Keylane's commands. */
export async function checkRedis(
  stores: Stores,
  deployment: string,
  findings: Findings,
): Promise<boolean> {
  const { redis, settings } = stores;
  if (!(await findings.require('REDIS_URL leads to a Redis', () => assertConnected(stores)))) {
    return false;
  }
  let primaries: RedisFacts[] = [];
  const allowed = await findings.require("Redis runs Keylane's commands and channels", async () => {
    await checkAccess(stores, deployment);
    primaries = await Promise.all(primariesOf(redis).map(readRedisFacts));
  });
  if (!allowed) return false;
  const firstFault = (rule: Rule, given: DurabilitySettings = settings): string | undefined =>
    primaries.map((facts) => rule(facts, given)).find(Boolean);
  for (const [requirement, rule] of REQUIRED) {
    // A risk that the settings accept is shown as a note, and not as ok.
    const accepted = !firstFault(rule) && firstFault(rule, { ...settings, redisAllow: [] });
    if (accepted) await findings.advise(requirement, () => `You have accepted this: ${accepted}`);
    else await findings.require(requirement, () => firstFault(rule));
  }
  if (primaries.every(({ replicas }) => replicas > 0) && !firstFault(shortageFault)) {
    await findings.advise('Requests are taken after a Redis failover', () =>
      firstFault(failoverFault),
    );
  }
  await findings.advise('Redis has a memory limit, and room for carts', () =>
    firstFault(limitFault),
  );
  await findings.require("Redis's clock agrees with this machine's", async () => {
    const clock = new ClockCheck(redis, settings.redisPrefix);
    await clock.measure();
    return clock.fault?.message;
  });
  return true;
}
