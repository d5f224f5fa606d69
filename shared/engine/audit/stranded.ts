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

const IS_DUE = 'select from keylane.timers where id = ? and run_at <= now()';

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

  /** Gives the finding, unless `hasMoved` comes true in time. */
  const unless = async (hasMoved: () => Promise<boolean>, finding: string): Promise<string[]> => {
    do {
      await pause(LOOK_EVERY_MS);
      if (await hasMoved()) return [];
    } while (performance.now() < giveUpAt);
    return [finding];
  };

  const watch = async (name: string): Promise<string[]> => {
    const keys = laneKeys(settings.redisPrefix, name);
    const { oldest, depth } = await readBacklog(redis, keys);
    if (!paused.has(name)) return oldest ? [`${name} holds jobs, but is not one of the lanes`] : [];
    if (paused.get(name) || (!oldest && depth === 0)) return [];
    return unless(
      () =>
        readBacklog(redis, keys).then((now) => now.oldest?.id !== oldest?.id || now.depth < depth),
      oldest
        ? `${name} holds ${depth} job(s) and did not move in ${patienceMs} ms`
        : `${name} lists ${depth} job(s) as queued that are in no envelope`,
    );
  };
  const watchParked = ({ type, id, lane, stuck }: DueEntry): Promise<string[]> =>
    unless(
      async () =>
        paused.get(lane) || (await query(db, HAS_MOVED, [id, stuck, type, type])).length > 0,
      `${lane} has parked jobs, and the first (${id}) did not end in ${patienceMs} ms`,
    );
  const watchTimer = ({ id }: { id: string }): Promise<string[]> =>
    unless(
      async () => (await query(db, IS_DUE, [id])).length === 0,
      `the scheduled job ${id} is due, and did not get its turn in ${patienceMs} ms`,
    );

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
