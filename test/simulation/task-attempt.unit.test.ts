import { TaskAttempt } from '../../shared/engine/scheduling/task-attempt';
import { World } from './world';

const LEASE_MS = 1000;

/** An attempt whose code never returns. Gives when its signal fired, and when it was given up. */
async function hang(timeoutMs) {
  const world = new World(1);
  const seen = {};
  const tasks = {
    leaseMs: LEASE_MS,
    guard: (_type, attempt) => attempt(),
    run(_task, signal) {
      signal.addEventListener('abort', () => (seen.abortedAt = world.now));
      return new Promise(() => undefined);
    },
  };
  const clock = { now: () => world.now, after: (ms, callback) => world.after(ms, callback) };
  const terms = { attempts: 2, backoffMs: 10, timeoutMs };
  const attempt = new TaskAttempt({ tasks, clock }, { tries: 0, deaths: 0 }, terms, 0);
  void attempt.run().then(({ retry }) => Object.assign(seen, { retry, endedAt: world.now }));
  await world.runUntil(() => 'endedAt' in seen, 60_000);
  return seen;
}

test('a task whose claim is not renewed is told to stop before another worker may start it', async () => {
  expect((await hang(30_000)).abortedAt).toBeLessThan(LEASE_MS);
});

test('a task that ignores its time-out is given up two seconds later', async () => {
  expect(await hang(100)).toMatchObject({ abortedAt: 100, endedAt: 2100, retry: { inMs: 10 } });
});
