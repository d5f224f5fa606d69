// WAITAOF came with Redis 7.2, which the system's packages may lack, so a model answers it.
import type { Redis } from 'ioredis';
import { RedisGuard } from '../../../../shared/platform/redis/guard';

function guardOnHiddenConfig({ hasWaitAof = true, flushes = true } = {}) {
  const events: string[] = [];
  const node = {
    stream: {},
    info: async () => 'aof_enabled:1\r\nmaxmemory_policy:noeviction\r\n',
    wait: async () => 0,
    async call(name, local) {
      if (name !== 'WAITAOF' || !hasWaitAof) {
        throw Object.assign(new Error(`ERR unknown command '${name}'`), { name: 'ReplyError' });
      }
      if (local === 1) events.push('flush');
      return [Number(flushes), 0];
    },
  };
  const guard = new RedisGuard(node as unknown as Redis, { redisAllow: [] });
  const write = async () => events.push('write');
  return { events, keep: () => guard.keep({ key: 'k', bytes: 1, urgent: false }, write) };
}

test('with CONFIG hidden and no replica, a write waits for the disk', async () => {
  const { events, keep } = guardOnHiddenConfig();
  await keep();
  expect(events).toEqual(['write', 'flush']);
});

test('it is not confirmed if the disk does not take it in time', async () => {
  await expect(guardOnHiddenConfig({ flushes: false }).keep()).rejects.toThrow('on its disk');
});

test('without WAITAOF nothing is written', async () => {
  const { events, keep } = guardOnHiddenConfig({ hasWaitAof: false });
  await expect(keep()).rejects.toThrow('Redis has no replica');
  expect(events).toEqual([]);
});
