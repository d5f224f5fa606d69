import { addStandardJob } from 'bullmq/dist/cjs/scripts';
import bullmq from 'bullmq/package.json';
import manifest from '../../../../package.json';
import { untilConnected } from '../../../../shared/platform/redis/connect';
import { stackPerTest } from '../../../support/stack';

const t = stackPerTest();
afterEach(() => jest.dontMock('bullmq/dist/cjs/scripts'));

test.each([
  ['adds to the front of the line', "or 'LPUSH'", "or 'RPUSH'", /in order/],
  ['keeps new entries elsewhere', 'waitKey = KEYS[1]', 'waitKey = KEYS[2]', /BullMQ/],
  ['wakes no worker', 'waitKey, KEYS[9]', 'waitKey, KEYS[6]', /no marker/],
])('the check refuses a BullMQ that %s', async (_name, from, to, why) => {
  const { redis, settings } = (await t.stack.open()).stores;
  await untilConnected(redis);
  const content = addStandardJob.content.replace(from, to);
  jest.doMock('bullmq/dist/cjs/scripts', () => ({ addStandardJob: { content } }));
  await jest.isolateModulesAsync(async () => {
    const { checkQueue } = await import('../../../../shared/engine/queues/check');
    await expect(checkQueue(redis, settings.redisPrefix)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(why),
    });
  });
});

test('the check passes on the pinned BullMQ, and leaves no key behind', async () => {
  const { redis, settings } = (await t.stack.open()).stores;
  await (await t.stack.join()).presence.beat();
  expect(await redis.keys(`${settings.redisPrefix}:{check*`)).toEqual([]);
  expect(manifest.dependencies.bullmq).toBe(bullmq.version);
});
