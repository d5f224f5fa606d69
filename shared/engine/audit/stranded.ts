import { pause } from '../../platform/pacing/waits';
import { query } from '../../platform/postgres/connect';
import { findParked } from '../parking/reads';
import type { LaneParking } from '../parking/views';
import { readLaneParking } from '../parking/views';
import { readBacklog } from '../queues/backlog';
import { laneKeys } from '../queues/keys';
import type { Family } from '../routing/lanes';
import { LaneMap, MAX_LANES } from '../routing/lanes';
import type { Stores } from '../stores/stores';
import { FIRST_TIMERS } from '../timers/views';

const LOOK_EVERY_MS = 100;
const TASK_UNDER_WAY = 'select from keylane.parked where not_before > now() limit 1';

/** Watches each lane that holds work until it moves. One that is paused is not expected to. */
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
      return before.length > 0 ? [`${name} holds jobs, but is not one of the lanes`] : [];
    }
    if (paused.get(name) || before.length + before.depth === 0) return [];
    do {
      await pause(LOOK_EVERY_MS);
      const now = await readBacklog(redis, keys);
      if (now.oldestId !== before.oldestId || now.depth < before.depth) return [];
    } while (performance.now() < giveUpAt);
    return before.length > 0
      ? [`${name} holds ${before.depth} job(s) and did not move in ${patienceMs} ms`]
      : [`${name} lists ${before.depth} job(s) as queued that are in no envelope`];
  };

  const watchParked = async ({ name, paused, firstId }: LaneParking): Promise<string[]> => {
    if (paused || !firstId) return [];
    do {
      await pause(LOOK_EVERY_MS);
      const [first] = await findParked(db, [firstId]);
      if (!first) return [];
      // A task may rightly take long, or rest, and so may what waits for it or for its place.
      if ((first.task || first.after.length > 0) && (await query(db, TASK_UNDER_WAY)).length > 0)
        return [];
    } while (performance.now() < giveUpAt);
    return [`${name} has parked jobs, and the first (${firstId}) did not end in ${patienceMs} ms`];
  };

  const watchTimer = async ({ id }: { id: string }): Promise<string[]> => {
    do {
      await pause(LOOK_EVERY_MS);
      if ((await query(db, 'select from keylane.timers where id = ?', [id])).length === 0)
        return [];
    } while (performance.now() < giveUpAt);
    return [`the scheduled job ${id} is due, and did not get its turn in ${patienceMs} ms`];
  };

  const lanes = new LaneMap(families, MAX_LANES).all;
  const withPauses = lanes.filter(({ name }) => paused.get(name)).map(({ family }) => family.name);
  const timers = await query<{ id: string }>(
    db,
    `select id from (${FIRST_TIMERS}) firsts where run_at <= now() and family <> all(?::text[])`,
    [withPauses],
  );
  return (
    await Promise.all([
      ...lanes.map(({ name }) => watch(name)),
      ...rows.map(watchParked),
      ...timers.map(watchTimer),
    ])
  ).flat();
}
