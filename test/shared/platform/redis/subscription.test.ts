import { channel } from 'node:diagnostics_channel';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../../../services/cli/local/ports';
import { subscribe } from '../../../../shared/platform/redis/subscription';
import { stackPerTest } from '../../../support/stack';
import { range, until } from '../../../support/until';

const t = stackPerTest();
const password = 'pass-for-this-test';

async function startCluster() {
  const bounds = [0, 5461, 10_922, 16_384];
  const nodes = [];
  for (const index of range(3)) {
    const busPort = await freePort();
    const config = ['cluster-enabled yes', `cluster-port ${busPort}`];
    const node = await t.stack.redis({ password, config });
    await node.command('CLUSTER', 'ADDSLOTSRANGE', bounds[index], bounds[index + 1] - 1);
    await nodes[0]?.command('CLUSTER', 'MEET', '127.0.0.1', node.options.port, busPort);
    nodes.push(node);
  }
  for (const node of nodes)
    await until(async () => (await node.command('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  return nodes;
}

async function connectionsWithin(ms) {
  const sockets = channel('net.client.socket');
  let opened = 0;
  const count = () => void (opened += 1);
  sockets.subscribe(count);
  await sleep(ms);
  sockets.unsubscribe(count);
  return opened;
}

test('on a cluster it outlives its node, rests while all are down, and listens again', async () => {
  const nodes = await startCluster();
  const url = `redis+cluster://:${password}@127.0.0.1:${nodes[0].options.port}`;
  const heard = [];
  const onGap = jest.fn();
  const subscription = subscribe(url, 'news', (message) => heard.push(message), onGap);
  t.stack.adopt({ stop: async () => subscription.close() });
  const expectToHear = async (node, message) => {
    await until(() => onGap.mock.calls.length > 0);
    await until(async () => {
      await node.command('PUBLISH', 'news', message);
      return heard.includes(message);
    });
    onGap.mockClear();
  };
  await expectToHear(nodes[1], 'first');

  await Promise.all(nodes.map((node) => node.kill()));
  expect(await connectionsWithin(1500)).toBeLessThan(100);
  await Promise.all(nodes.map((node) => node.start()));
  await expectToHear(nodes[1], 'after the outage');

  const counts = await Promise.all(nodes.map((node) => node.command('PUBSUB', 'NUMSUB', 'news')));
  const [listenedTo] = nodes.splice(
    counts.findIndex(([, count]) => count > 0),
    1,
  );
  await listenedTo.kill();
  await expectToHear(nodes[0], 'from another node');
});
