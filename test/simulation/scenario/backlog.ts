import { requestOf } from '../deployment/operations';
import { send } from './clients';
import type { Scenario } from './scenario';
import { anyKeys, range } from './scenario';
import { storm } from './storm';

const ENVELOPES = 40;
const LOSSY_MS = 1500;

/** Many envelopes wait before a worker starts, so its passes overlap. Meanwhile messages are lost. */
export const backlog: Scenario = {
  patience: storm.patience,
  settingsFor: (world) => ({ ...storm.settingsFor(world), headSize: world.pick([1, 3]) }),
  async play(deployment) {
    const { world, network, history } = deployment;
    for (const n of range(ENVELOPES))
      await send(deployment, [requestOf(`j${n}`, 'sell', { keys: anyKeys(world, ['a', 'b']) })]);
    network.loss = 0.03;
    deployment.startWorker();
    await world.sleep(LOSSY_MS);
    network.loss = 0;
    history.calmSince = world.now;
  },
};
