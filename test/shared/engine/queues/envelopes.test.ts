import { Queue } from 'bullmq';
import {
  addEnvelope,
  completeEnvelopes,
  readLane,
} from '../../../../shared/engine/queues/envelopes';
import { laneKeys } from '../../../../shared/engine/queues/keys';
import { untilConnected } from '../../../../shared/platform/redis/connect';
import { stackPerTest } from '../../../support/stack';

const t = stackPerTest();

const request = (id, input = {}) => ({ id, type: 'test', keys: ['k'], input, acceptedAt: 1 });

async function open() {
  const { redis, settings } = (await t.stack.open()).stores;
  await untilConnected(redis);
  const [keys, rival] = ['lane', 'rival'].map((lane) => laneKeys(settings.redisPrefix, lane));
  return { redis, keys, rival };
}

test("an envelope is a job that BullMQ reads, with its text unchanged and its rivals' marks", async () => {
  const { redis, keys, rival } = await open();
  await addEnvelope(redis, rival, { requests: [request('a')] });
  await addEnvelope(redis, rival, { requests: [request('b')] });
  const requests = [request('c', { text: 'é"\\/😀', list: [], big: 2 ** 53 - 1 }), request('d')];
  await addEnvelope(redis, keys, { requests, rivals: [rival] });
  const queue = new Queue(keys.queue, { connection: redis, prefix: keys.prefix });
  t.stack.adopt({ stop: () => queue.close() });
  const marks = { rival: (await readLane(redis, rival)).envelopes[1].id };
  expect((await queue.getWaiting()).map(({ data }) => data)).toEqual([{ requests, marks }]);
});

test('only the requests that the backlog has room for are noted and queued', async () => {
  const { redis, keys } = await open();
  const add = (...ids) =>
    addEnvelope(redis, keys, { requests: ids.map((id) => request(id)), backlogLimit: 2 });
  expect((await add('a', 'b', 'c')).map((place) => place?.ahead)).toEqual([0, 1, undefined]);
  expect(await add('d')).toEqual([undefined]);
  const { envelopes } = await readLane(redis, keys);
  expect(envelopes.map(({ jobs }) => jobs.map(({ id }) => id))).toEqual([['a', 'b']]);
  expect((await redis.hkeys(keys.notes)).sort()).toEqual(['a', 'b']);
});

test('completing clears more notes than Lua can pass to one command', async () => {
  const { redis, keys } = await open();
  const requests = Array.from({ length: 9000 }, (_, index) => request(`${index}`));
  await addEnvelope(redis, keys, { requests });
  await addEnvelope(redis, keys, { requests: [request('later')] });
  await completeEnvelopes(redis, keys, (await readLane(redis, keys)).envelopes.slice(0, 1));
  expect(await redis.hkeys(keys.notes)).toEqual(['later']);
  expect((await readLane(redis, keys)).envelopes).toHaveLength(1);
});
