import { Command } from 'commander';
import { workerListenVariables } from '../../../shared/engine/stores/settings';
import { readSettings } from '../../../shared/features';
import { readVariables } from '../../../shared/platform/settings/variables';
import { startWorker } from '../../worker/worker';
import { joinFor } from '../join';
import { Lifetime, untilAborted } from '../lifetime';
import { operationsOption } from '../own-operations';
import { listenForWorker } from '../worker-listener';

export const workerCommand = new Command('worker')
  .summary('settle queued jobs')
  .description('Settle queued jobs. Run any number of these; they share the lanes evenly.')
  .addOption(operationsOption())
  .addHelpText(
    'after',
    '\nNeeds DATABASE_URL and REDIS_URL. Serves /healthz, /readyz and /metrics on HOST and\n' +
      'KEYLANE_WORKER_PORT (default: any free port, named in the log).',
  )
  .action(({ operations }: { operations: string[] }) => {
    const lifetime = new Lifetime();
    return lifetime.run(async () => {
      const address = readVariables(workerListenVariables, process.env);
      const deployment = await joinFor(lifetime, readSettings(process.env), operations);
      // The listener starts first, so that a worker that cannot listen never takes a lane.
      const { url } = lifetime.own(await listenForWorker(deployment, address));
      lifetime.own(startWorker(deployment));
      deployment.log.info({ worker: deployment.presence.id, url }, 'Worker started');
      await untilAborted(deployment.presence.mustStop);
    });
  });
