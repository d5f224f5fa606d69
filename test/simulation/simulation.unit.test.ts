import path from 'node:path';
import { Command, ROOT } from '../support/command';
import { Deployment } from './deployment';
import { simulate } from './simulate';
import { World } from './world';

test('a seed always plays out the same way', async () => {
  const [one, again, other] = [[], [], []];
  await simulate(7, one);
  await simulate(7, again);
  await simulate(8, other);
  expect(again).toEqual(one);
  expect(other).not.toEqual(one);
});

test.each([1, 2, 3])(
  'a backlog drains over a connection that keeps breaking (seed %i)',
  async (seed) => {
    const world = new World(seed);
    const deployment = new Deployment(world, 0.05);
    for (let n = 0; n < 100; n += 1) {
      const keys = [`k${n}`];
      deployment.redis.add(
        deployment.laneOf(keys).name,
        [{ id: `j${n}`, type: 'sell', keys, input: { keys } }],
        {},
      );
    }
    deployment.redis.headSize = 100;
    deployment.options.batchSize = 1;
    deployment.startWorker({ older: false });
    expect(await world.runUntil(() => deployment.redis.isEmpty, 60_000)).toBe(true);
  },
);

// In a process of its own, where promises cost a fraction of what they do under Jest.
test('2,000 seeds keep order, exactly once and progress', async () => {
  const words = [process.execPath, '--import', 'tsx', path.join(__dirname, 'main.ts'), '2000'];
  expect(await new Command(words, { cwd: ROOT }).succeeded()).toMatch(
    /^2000 seeds, \d{5,} jobs, 0 seeds failed/,
  );
}, 600_000);
