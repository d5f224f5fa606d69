import { laneKeys } from '../../../../shared/engine/queues/keys';
import { removeNotes, writeNotes } from '../../../../shared/engine/queues/notes';
import { untilConnected } from '../../../../shared/platform/redis/connect';
import { stackPerTest } from '../../../support/stack';
import { range } from '../../../support/until';

const t = stackPerTest();

async function open(limit) {
  const { redis, settings } = (await t.stack.open()).stores;
  await untilConnected(redis);
  const keys = laneKeys(settings.redisPrefix, 'lane');
  async function note(key, ids) {
    const requests = ids.map((id) => ({ id, type: 'test', keys: [key], acceptedAt: 1 }));
    return (await writeNotes(redis, keys, requests, { rivals: [], limit })).places.map(
      (place) => place?.ahead,
    );
  }
  return { redis, keys, note };
}

test('a key that is full leaves room in its lane for the others, up to twice the limit', async () => {
  const { redis, keys, note } = await open(2);
  expect(await note('hot', ['a', 'b', 'c'])).toEqual([0, 1, undefined]);
  expect([await note('x', ['d']), await note('y', ['e']), await note('z', ['f'])]).toEqual([
    [2],
    [3],
    [undefined],
  ]);
  await removeNotes(redis, keys, ['a'], ['hot']);
  expect(await note('hot', ['g', 'h'])).toEqual([3, undefined]);
});

test('more notes are removed than Lua can pass to one command', async () => {
  const { redis, keys, note } = await open(10_000);
  const ids = range(9000).map(String);
  await note('hot', [...ids, 'later']);
  await removeNotes(
    redis,
    keys,
    ids,
    ids.map(() => 'hot'),
  );
  expect([await redis.hkeys(keys.notes), await redis.hgetall(keys.counts)]).toEqual([
    ['later'],
    { hot: '1' },
  ]);
});
