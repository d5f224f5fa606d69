import { pause } from '../../platform/pacing/waits';
import { query } from '../../platform/postgres/connect';
import { readBacklog } from '../queues/backlog';
import { laneKeys } from '../queues/keys';
import type { Family } from '../routing/lanes';
import { LaneMap, MAX_LANES } from '../routing/lanes';
import type { Stores } from '../stores/stores';
import { FIRST_TIMERS } from '../timers/views';
import { LANE_OF_ENTRY, readLaneParking } from '../waiting/key-views';

const LOOK_EVERY_MS = 100;

/**
 * Selects one entry of each type that should be moving: the oldest stuck entry, or else the oldest that
 * waits for a claim. Background tasks, and tasks that are running or resting, are left out.
 */
const DUE_ENTRIES = `
  select distinct on (type) type, ids[1] as id, ${LANE_OF_ENTRY} as lane, stuck from keylane.waiting e
  where (stuck or state in ('ready', 'retry')) and family <> 'background' order by type, stuck desc, position`;

/**
 * Gives a row if the job has left the waiting table, or has a good reason to wait. A job that is not stuck
 * has a good reason while other jobs of its type are claimed or resting, or count towards a rate limit.
 */
const HAS_MOVED = `
  select from keylane.deployment where not exists (select from keylane.waiting_jobs where id = ?) or not ? and (
    exists (select from keylane.waiting where type = ? and state in ('claimed', 'resting'))
    or exists (select from keylane.task_starts where type = ? and until > now()))`;

interface DueEntry {
  type: string;
  id: string;
  lane: string;
  stuck: boolean;
}

/**
 * Finds work that no worker picks up. It watches the lanes, the parked jobs and the due timers, and reports
 * each that does not move within `patienceMs`. A paused lane is not expected to move.
 */
export async function findStranded(
  stores: Stores,
  families: readonly Family[],
  patienceMs: number,
): Promise<string[]> {
  const { db, redis, settings } = stores;
  const rows = await readLaneParking(db);
  const paused = new Map(rows.map((lane) => [lane.name, lane.paused]));
  const giveUpAt = performance.now() + patienceMs;

  const watch = async (name: string): Promise<string[]> => {
    const keys = laneKeys(settings.redisPrefix, name);
    const before = await readBacklog(redis, keys);
    if (!paused.has(name)) {
      return before.oldest ? [`${name} holds jobs, but is not one of the lanes`] : [];
    }
    if (paused.get(name) || (!before.oldest && before.depth === 0)) return [];
    do {
      await pause(LOOK_EVERY_MS);
      const now = await readBacklog(redis, keys);
      if (now.oldest?.id !== before.oldest?.id || now.depth < before.depth) return [];
    } while (performance.now() < giveUpAt);
    return before.oldest
      ? [`${name} holds ${before.depth} job(s) and did not move in ${patienceMs} ms`]
      : [`${name} lists ${before.depth} job(s) as queued that are in no envelope`];
  };

  const watchParked = async ({ type, id, lane, stuck }: DueEntry): Promise<string[]> => {
    if (paused.get(lane)) return [];
    do {
      await pause(LOOK_EVERY_MS);
      if ((await query(db, HAS_MOVED, [id, stuck, type, type])).length > 0) return [];
    } while (performance.now() < giveUpAt);
    return [`${lane} has parked jobs, and the first (${id}) did not end in ${patienceMs} ms`];
  };
  const watchTimer = async ({ id }: { id: string }): Promise<string[]> => {
    do {
      await pause(LOOK_EVERY_MS);
      if (
        (await query(db, 'select from keylane.timers where id = ? and run_at <= now()', [id]))
          .length === 0
      )
        return [];
    } while (performance.now() < giveUpAt);
    return [`the scheduled job ${id} is due, and did not get its turn in ${patienceMs} ms`];
  };

  const lanes = new LaneMap(families, MAX_LANES).all;
  const timers = await query<{ id: string }>(
    db,
    `select id from (${FIRST_TIMERS}) firsts where run_at <= now()`,
  );
  return (
    await Promise.all([
      ...lanes.map(({ name }) => watch(name)),
      ...(await query<DueEntry>(db, DUE_ENTRIES)).map(watchParked),
      ...(rows.every((lane) => lane.paused) ? [] : timers.map(watchTimer)),
    ])
  ).flat();
}
