import { Command } from 'commander';
import { familiesOf } from '../../../shared/engine/deployment/feature';
import { setPaused } from '../../../shared/engine/lanes/control';
import { beginLaneChange, LaneChange } from '../../../shared/engine/lanes/resize';
import { describeLanes } from '../../../shared/engine/lanes/status';
import { LaneMap, MAX_LANES } from '../../../shared/engine/routing/lanes';
import { readLayout } from '../../../shared/engine/stores/layout';
import type { Stores } from '../../../shared/engine/stores/stores';
import { describeTimers } from '../../../shared/engine/timers/views';
import { listParkedKeys } from '../../../shared/engine/waiting/key-views';
import { listStuckJobs } from '../../../shared/engine/waiting/stuck';
import type { Settings } from '../../../shared/features';
import { chosenFeatures } from '../../../shared/features';
import { pause } from '../../../shared/platform/pacing/waits';
import { countArgument } from '../arguments';
import { openStoresFor } from '../join';
import { Lifetime } from '../lifetime';

const KEYS_SHOWN = 200;
const CHANGE_LOOK_MS = 100;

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
        new LaneMap(
          familiesOf(chosenFeatures(stores.settings as Settings)),
          await readLayout(stores.db),
        ).all,
      );
      const columns = ['owner', 'depth', 'parked', 'oldestAgeMs', 'paused', 'breaker'];
      console.table(Object.fromEntries(lanes.map((lane) => [lane.name, lane])), columns);
      const { scheduled, nextRunAt } = await describeTimers(stores.db);
      if (nextRunAt)
        console.log(`${scheduled} job(s) are scheduled, the first for ${nextRunAt.toISOString()}`);
      const { data, nextCursor } = await listParkedKeys(stores.db, { limit: KEYS_SHOWN });
      for (const { key, jobs, jobId, error, stuck } of data) {
        const why = error
          ? `${stuck ? 'is stuck' : 'will be tried again'}: ${JSON.stringify(error)}`
          : 'is running or waits for its turn';
        console.log(
          `${JSON.stringify(key)} has ${jobs} parked job(s); the first, ${jobId}, ${why}`,
        );
      }
      for (const { jobId, jobsBehind, keysBehind } of await listStuckJobs(stores.db)) {
        if (jobsBehind > 0)
          console.log(
            `The stuck job ${jobId} holds up ${jobsBehind} job(s) on ${keysBehind} key(s)`,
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
  .description(
    'Change the lane count while the deployment runs. If this command is cut short, workers finish the change.',
  )
  .argument('<count>', `lanes in each set, 1 to ${MAX_LANES}`, countArgument(1, MAX_LANES))
  .action((lanes: number) =>
    withStores(async (stores) => {
      await beginLaneChange(stores, lanes);
      const change = new LaneChange(stores);
      for (let told, waitsFor; (waitsFor = await change.advance()); told = waitsFor) {
        if (waitsFor !== told) console.log(`Waiting for ${waitsFor}…`);
        await pause(CHANGE_LOOK_MS);
      }
      console.log(`Each set now has ${lanes} lane(s).`);
    }),
  );
