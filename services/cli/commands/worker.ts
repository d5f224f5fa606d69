import { Command } from 'commander';
import { readSettings } from '../../../shared/settings/settings';
import { startWorker } from '../../worker/worker';
import { joinFor } from '../join';
import { Lifetime, untilAborted } from '../lifetime';
import { operationsOption } from '../own-operations';

export const workerCommand = new Command('worker')
  .summary('settle queued jobs')
  .description('Settle queued jobs. Run any number of these; they share the lanes evenly.')
  .addOption(operationsOption())
  .addHelpText('after', '\nNeeds DATABASE_URL and REDIS_URL.')
  .action(({ operations }: { operations: string[] }) => {
    const lifetime = new Lifetime();
    return lifetime.run(async () => {
      const deployment = await joinFor(lifetime, readSettings(process.env), operations);
      lifetime.own(startWorker(deployment));
      deployment.log.info({ worker: deployment.presence.id }, 'Worker started');
      await untilAborted(deployment.presence.expelled);
    });
  });
