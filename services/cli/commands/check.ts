import { Command } from 'commander';
import { readDatabaseSide } from '../../../shared/engine/binding/rows';
import { findLongerLifetimes } from '../../../shared/engine/membership/lifetimes';
import { assertPaired } from '../../../shared/engine/membership/pairing';
import { families, variables } from '../../../shared/features';
import { Findings } from '../check/findings';
import { checkPostgres } from '../check/postgres';
import { checkRedis } from '../check/redis';
import { connectFor } from '../join';
import { Lifetime } from '../lifetime';

async function check(lifetime: Lifetime): Promise<number> {
  const findings = new Findings(({ status, requirement, advice }) => {
    console.log(`${status.padEnd(6)}${requirement}${advice ? `\n      ${advice}` : ''}`);
  });
  const stores = connectFor(lifetime);
  const usable = await checkPostgres(stores, findings);
  // This read locks no row, so it does not wait for a synchronous standby that is away.
  const deployment = usable ? (await readDatabaseSide(stores.db)).deployment : 'check';
  if ((await checkRedis(stores, deployment, findings)) && usable) {
    await findings.require('The database and the queues belong together', () =>
      assertPaired(stores, families),
    );
    await findings.advise('No other process keeps data for longer', async () =>
      (await findLongerLifetimes(stores, [variables])).join(' '),
    );
  }
  return findings.failed ? 1 : 0;
}

export const checkCommand = new Command('check')
  .summary('say whether the stores and settings are fit')
  .description(
    'Try each thing that Keylane needs of its stores, and say what to change. It is safe on a ' +
      'live deployment, and exits 0 only if nothing fails.',
  )
  .addHelpText('after', '\nRun it with the settings, and on the machine, of an API or a worker.')
  .action(() => {
    const lifetime = new Lifetime();
    return lifetime.run(() => check(lifetime), 130);
  });
