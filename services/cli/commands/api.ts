import { Command } from 'commander';
import { listenVariables } from '../../../shared/engine/stores/settings';
import { readSettings } from '../../../shared/features';
import { readVariables } from '../../../shared/platform/settings/variables';
import { startApi } from '../../api/api';
import { keepLargeHeapTight } from '../heap';
import { joinFor } from '../join';
import { Lifetime, untilAborted } from '../lifetime';
import { operationsOption } from '../own-operations';

export const apiCommand = new Command('api')
  .summary('serve the HTTP API')
  .description(
    'Serve the HTTP API on HOST and PORT, with its reference at /docs, the console at /console ' +
      'and Prometheus metrics at /metrics. Run any number of these.',
  )
  .addOption(operationsOption())
  .addHelpText('after', '\nNeeds DATABASE_URL, REDIS_URL, and API keys, such as KEYLANE_API_KEYS.')
  .action(({ operations }: { operations: string[] }) => {
    keepLargeHeapTight();
    const lifetime = new Lifetime();
    return lifetime.run(async () => {
      const address = readVariables(listenVariables, process.env);
      const deployment = await joinFor(lifetime, readSettings(process.env), operations);
      const { url } = lifetime.own(await startApi(deployment, address));
      deployment.log.info({ url }, 'API started');
      await untilAborted(deployment.presence.mustStop);
    });
  });
