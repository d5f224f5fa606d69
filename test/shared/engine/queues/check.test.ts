import { addStandardJob } from 'bullmq/dist/cjs/scripts';
import bullmq from 'bullmq/package.json';
import manifest from '../../../../package.json';
import { stackPerTest } from '../../../support/stack';

const t = stackPerTest();
afterEach(() => jest.dontMock('bullmq/dist/cjs/scripts'));

test.each([
  ['adds to the front of the line', "or 'LPUSH'", "or 'RPUSH'", /in order/],
  ['keeps new entries elsewhere', 'waitKey = KEYS[1]', 'waitKey = KEYS[2]', /in order/],
  ['wakes no worker', 'waitKey, KEYS[9]', 'waitKey, KEYS[6]', /no marker/],
  ['has lost a function', 'local function storeJob', 'local function store', /storeJob/],
])('a process refuses to start on a BullMQ that %s', async (_name, from, to, why) => {
  await t.stack.open();
  const content = addStandardJob.content.replace(from, to);
  jest.doMock('bullmq/dist/cjs/scripts', () => ({ addStandardJob: { content } }));
  await jest.isolateModulesAsync(async () => {
    const { Stack } = await import('../../../support/stack');
    const stack = t.stack.adopt(Object.assign(new Stack(), { env: t.stack.env }));
    const joined = stack.join().then(({ presence }) => presence.beat());
    await expect(joined).rejects.toMatchObject({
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
