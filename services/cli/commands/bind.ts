import { Command } from 'commander';
import { raiseOwnedSequences } from '../../../shared/engine/binding/sequences';
import { bindStores } from '../../../shared/engine/membership/pairing';
import { families, features } from '../../../shared/features';
import { assertConnected, connectFor } from '../join';
import { Lifetime } from '../lifetime';

export const bindCommand = new Command('bind')
  .summary('bind the database to these queues, after a move or a restore')
  .description(
    'Declare that the database at DATABASE_URL and the queues at REDIS_URL belong together, ' +
      'whatever either belonged to before. Jobs that are queued there are then settled in this ' +
      'database. It refuses while either store is in use with another.',
  )
  .addHelpText(
    'after',
    '\nNeeds DATABASE_URL and REDIS_URL, and KEYLANE_REDIS_PREFIX if you set one.',
  )
  .action(() => {
    const lifetime = new Lifetime();
    return lifetime.run(async () => {
      const stores = connectFor(lifetime);
      await assertConnected(stores);
      // The sequences come first, because a feature's handler may insert rows.
      const lossHandlers = [{ afterLoss: raiseOwnedSequences }, ...features];
      const queued = await bindStores(stores, families, lossHandlers);
      console.log(`Bound. ${queued} queued job(s) will be settled in this database.`);
    }, 130);
  });
