import type { Redis } from 'ioredis';
import type { RedisFacts } from './facts';

/**
 * This is longer than the second between two flushes, and still lets the caller get a 503 within
 * two seconds.
 */
const DISK_WAIT_MS = 1300;
const REPLICA_WAIT_MS = 1000;

export interface DurabilitySettings {
  redisAllow: ('eviction' | 'data-loss')[];
  redisReplicas?: number;
}

const OR_ALLOW_LOSS = 'or accept the risk with KEYLANE_REDIS_ALLOW=data-loss.';

/** How many replicas must hold a job before its 202. */
function replicasToAwait(facts: RedisFacts, settings: DurabilitySettings): number {
  return settings.redisReplicas ?? Math.min(facts.replicas, 1);
}

/** With CONFIG hidden and no WAITAOF, only a replica can show that a job would survive a crash. */
function reliesOnReplica(facts: RedisFacts, { redisAllow }: DurabilitySettings): boolean {
  return !facts.fsync && !facts.canWaitForDisk && !redisAllow.includes('data-loss');
}

/** Jobs never expire, so the volatile policies cannot evict them. */
export function evictionFault(
  { evictionPolicy = 'noeviction' }: RedisFacts,
  { redisAllow }: DurabilitySettings,
): string | undefined {
  if (/^(noeviction$|volatile-)/.test(evictionPolicy) || redisAllow.includes('eviction')) return;
  return (
    `Redis may evict accepted jobs (maxmemory-policy is ${evictionPolicy}). ` +
    'Set "maxmemory-policy noeviction", or accept the risk with KEYLANE_REDIS_ALLOW=eviction.'
  );
}

/**
 * A replica does not replace the disk. If a primary restarts empty, its replicas become empty too.
 */
export function diskFault(facts: RedisFacts, settings: DurabilitySettings): string | undefined {
  const { appendOnly, fsync } = facts;
  if (settings.redisAllow.includes('data-loss')) return undefined;
  if (!fsync) {
    if (!reliesOnReplica(facts, settings) || settings.redisReplicas !== 0) return undefined;
    return (
      'Redis hides CONFIG and cannot confirm jobs on its disk, and KEYLANE_REDIS_REPLICAS is 0. ' +
      `Unset that so that jobs are confirmed on a replica, ${OR_ALLOW_LOSS}`
    );
  }
  const changes = [
    ...(appendOnly ? [] : ['"appendonly yes"']),
    ...(fsync.policy === 'always' ? [] : ['"appendfsync always"']),
    ...(fsync.skippedOnRewrite ? ['"no-appendfsync-on-rewrite no"'] : []),
  ];
  if (changes.length === 0) return undefined;
  return `Redis would forget accepted jobs in a crash, even with a replica. Set ${changes.join(' and ')}, ${OR_ALLOW_LOSS}`;
}

export function waitFault(facts: RedisFacts, settings: DurabilitySettings): string | undefined {
  if (facts.canWaitForReplicas || replicasToAwait(facts, settings) === 0) return undefined;
  return (
    'Redis refuses WAIT, so a failover could lose accepted jobs. Allow WAIT, or wait for no ' +
    'replica with KEYLANE_REDIS_REPLICAS=0.'
  );
}

export function noReplicaFault(
  facts: RedisFacts,
  settings: DurabilitySettings,
): string | undefined {
  if (facts.replicas > 0 || !reliesOnReplica(facts, settings)) return undefined;
  return (
    'Redis has no replica to confirm jobs on, and cannot confirm them on its disk. After a ' +
    'failover this lasts until a new replica has caught up. If none is coming, add one, or set ' +
    `"appendonly yes" on a version that has WAITAOF (7.2), or allow CONFIG GET, ${OR_ALLOW_LOSS}`
  );
}

export function replicaFault(facts: RedisFacts, settings: DurabilitySettings): string | undefined {
  const wanted = replicasToAwait(facts, settings);
  if (facts.replicas >= wanted) return undefined;
  return `Redis has ${facts.replicas} replica(s); KEYLANE_REDIS_REPLICAS is ${wanted}.`;
}

/** Why jobs cannot be confirmed for now. Replicas come and go, so waiting may mend this. */
export function shortageFault(facts: RedisFacts, settings: DurabilitySettings): string | undefined {
  return replicaFault(facts, settings) ?? noReplicaFault(facts, settings);
}

/** Which setting lets this Redis lose an accepted job, and what to change. Waiting cannot help. */
export function durabilityFault(
  facts: RedisFacts,
  settings: DurabilitySettings,
): string | undefined {
  return evictionFault(facts, settings) ?? diskFault(facts, settings) ?? waitFault(facts, settings);
}

/** What a write must wait for before it counts as kept, if its own reply is not enough. */
export function confirmationOf(
  facts: RedisFacts,
  settings: DurabilitySettings,
): { place: string; wait(node: Redis): Promise<boolean> } | undefined {
  const replicas = replicasToAwait(facts, settings);
  if (replicas > 0) {
    const wait = async (node: Redis): Promise<boolean> =>
      (await node.wait(replicas, REPLICA_WAIT_MS)) >= replicas;
    return { place: `${replicas} replica(s)`, wait };
  }
  if (facts.fsync || settings.redisAllow.includes('data-loss')) return undefined;
  const wait = async (node: Redis): Promise<boolean> =>
    ((await node.call('WAITAOF', 1, 0, DISK_WAIT_MS)) as number[])[0] === 1;
  return { place: 'its disk', wait };
}
