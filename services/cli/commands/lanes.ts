import { Command } from 'commander';
import { setPaused } from '../../../shared/engine/lanes/control';
import { resizeLanes } from '../../../shared/engine/lanes/resize';
import { describeLanes } from '../../../shared/engine/lanes/status';
import { listParkedKeys } from '../../../shared/engine/parking/views';
import { LaneMap, MAX_LANES } from '../../../shared/engine/routing/lanes';
import { readLayout } from '../../../shared/engine/stores/layout';
import type { Stores } from '../../../shared/engine/stores/stores';
import { describeTimers } from '../../../shared/engine/timers/views';
import { families } from '../../../shared/features';
import { countArgument } from '../arguments';
import { openStoresFor } from '../join';
import { Lifetime } from '../lifetime';

const KEYS_SHOWN = 200;

function withStores(command: (stores: Stores) => Promise<void>): Promise<never> {
  const lifetime = new Lifetime();
  return lifetime.run(async () => command(await openStoresFor(lifetime)), 130);
}

export const lanesCommand = new Command('lanes')
  .summary('list, pause, resume or resize the lanes')
  .description('Look at and steer the lanes. Needs DATABASE_URL and REDIS_URL.');

lanesCommand
  .command('list', { isDefault: true })
  .description(
    "Show each lane's owner, backlog and breaker, the scheduled jobs and the parked keys.",
  )
  .action(() =>
    withStores(async (stores) => {
      const lanes = await describeLanes(
        stores,
        new LaneMap(families, (await readLayout(stores.db)).lanes).all,
      );
      const columns = ['owner', 'depth', 'parked', 'oldestAgeMs', 'paused', 'breaker'];
      console.table(Object.fromEntries(lanes.map((lane) => [lane.name, lane])), columns);
      const { scheduled, nextRunAt } = await describeTimers(stores.db);
      if (nextRunAt)
        console.log(`${scheduled} job(s) are scheduled, the first for ${nextRunAt.toISOString()}`);
      const { data, nextCursor } = await listParkedKeys(stores.db, { limit: KEYS_SHOWN });
      for (const { key, jobs, jobId, error } of data) {
        const why = error
          ? `is stuck: ${JSON.stringify(error)}`
          : 'is running or waits for another key';
        console.log(
          `${JSON.stringify(key)} has ${jobs} parked job(s); the first, ${jobId}, ${why}`,
        );
      }
      if (nextCursor) console.log('More keys are parked; GET /v1/parked lists them all.');
    }),
  );

for (const verb of ['pause', 'resume'] as const) {
  lanesCommand
    .command(verb)
    .description(verb === 'pause' ? 'Stop settling jobs; intake goes on.' : 'Settle jobs again.')
    .argument('[lane]', 'one lane; all of them if left out')
    .action((lane?: string) =>
      withStores(async ({ db }) => {
        const names = await setPaused(db, verb === 'pause', lane?.trim().toLowerCase());
        console.log(`${verb === 'pause' ? 'Paused' : 'Resumed'} ${names.join(', ')}`);
      }),
    );
}

lanesCommand
  .command('set')
  .description('Change the lane count. Refuses while a job is queued or a process is alive.')
  .argument('<count>', `lanes in each set, 1 to ${MAX_LANES}`, countArgument(1, MAX_LANES))
  .action((lanes: number) =>
    withStores(async (stores) => {
      await resizeLanes(stores, families, lanes);
      console.log(`Each set now has ${lanes} lane(s).`);
    }),
  );
