import { Queue } from 'bullmq';
import bullmq from 'bullmq/package.json';
import manifest from '../../../../package.json';
import { stackPerTest } from '../../../support/stack';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

const add = Queue.prototype.add;

test.each([
  [
    'adds to the front of the line',
    Queue,
    'add',
    function (name, data, options) {
      return add.call(this, name, data, { ...options, lifo: true });
    },
    /in order/,
  ],
  [
    'keeps new entries elsewhere',
    Queue,
    'add',
    function (name, data, options) {
      return add.call(this, name, data, { ...options, priority: 1 });
    },
    /in order/,
  ],
  ['has lost a method', Queue, 'add', () => ({}).addJob(), /addJob/],
])('a process refuses to start on a BullMQ that %s', async (_name, part, method, changed, why) => {
  await t.stack.open();
  jest.spyOn(part.prototype, method).mockImplementation(changed);
  const joined = t.stack.join().then(({ presence }) => presence.beat());
  await expect(joined).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringMatching(why),
  });
});

test('the check passes on the pinned BullMQ, and leaves no key behind', async () => {
  const { redis, settings } = (await t.stack.open()).stores;
  await (await t.stack.join()).presence.beat();
  expect(await redis.keys(`${settings.redisPrefix}:{check}*`)).toEqual([]);
  expect(manifest.dependencies.bullmq).toBe(bullmq.version);
});
