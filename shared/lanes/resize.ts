import { BEAT_EVERY_MS } from '../deployment/presence';
import { Roster } from '../deployment/roster';
import type { Stores } from '../deployment/stores';
import { pause } from '../pacing/waits';
import { query } from '../postgres/connect';
import { SetupError } from '../settings/variables';
import { readBacklogs } from './backlog';
import { allLanes } from './lanes';
import type { Layout } from './layout';
import { createLaneRows } from './layout';

/** Changes the lane count, unless a queued job or a live process could then be out of order. */
export async function resizeLanes({ db, redis, settings }: Stores, lanes: number): Promise<void> {
  const roster = new Roster(redis, settings.redisPrefix);
  // A Redis that has just come back empty does not list the living yet.
  await pause(3 * BEAT_EVERY_MS);
  await db.transaction(async (trx) => {
    // A process that starts now waits at this row, and then reads the new count.
    const [before] = (await query<Layout>(
      trx,
      'select id as deployment, lanes from keylane.deployment for update',
    )) as [Layout];
    const alive = await roster.replaceLayout({ ...before, lanes });
    if (alive.length > 0) {
      const ids = alive.map(({ id }) => id).join(', ');
      throw new SetupError(`Stop every API and worker first. Still alive: ${ids}`);
    }
    // Counted only now that nothing can be added.
    const backlogs = await readBacklogs(redis, settings.redisPrefix, allLanes(before.lanes));
    if (backlogs.some(({ envelopes }) => envelopes > 0)) {
      await roster.replaceLayout(before);
      throw new SetupError('Jobs are still queued. Let a worker drain them, stop it, and retry.');
    }
    await query(trx, 'update keylane.deployment set lanes = ?', [lanes]);
    const names = allLanes(lanes).map(({ name }) => name);
    await query(trx, 'delete from keylane.lanes where name <> all(?::text[])', [names]);
    // Fences any worker that is frozen rather than dead.
    await query(trx, 'update keylane.lanes set epoch = epoch + 1');
    await createLaneRows(trx, lanes);
  });
}
