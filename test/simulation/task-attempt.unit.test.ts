import { termsOf } from '../../shared/engine/operations/task';
import { Portion } from '../../shared/engine/scheduling/portion';
import { TaskAttempt } from '../../shared/engine/scheduling/task-attempt';
import { requestOf } from './deployment/operations';
import { Process } from './world/process';
import { World } from './world/world';

const LEASE_MS = 1000;

/** An attempt whose code never returns. Gives when its signal fired, and when it was given up. */
async function hang(timeoutMs) {
  const world = new World(1);
  const clock = Object.assign(new Process(world, 'worker', { loss: 0 }), { random: () => 0 });
  const job = requestOf('j1', 'notify', { keys: ['a'] });
  const entry = { position: 1, state: 'ready', jobs: [job], tries: 0, lapses: 0 };
  const portion = new Portion({ token: 'token', claimedAt: 0, leaseMs: LEASE_MS }, [entry]);
  let abortedAt;
  portion.signal.addEventListener('abort', () => (abortedAt = world.now));
  const ports = { clock, table: { runTask: () => new Promise(() => {}) }, onAttempt() {} };
  const attempt = new TaskAttempt(
    ports,
    portion,
    termsOf({ attempts: 2, backoffMs: 10, timeoutMs }),
  );
  await world.run(attempt.make(job, { state: 'closed', guard: (step) => step() }));
  return { abortedAt, endedAt: world.now, release: portion.report.releases[0] };
}

test('a task whose claim is not renewed is told to stop before another worker may start it', async () => {
  expect((await hang(30_000)).abortedAt).toBeLessThan(LEASE_MS);
});

test('a task that ignores its time-out is given up two seconds later', async () => {
  expect(await hang(100)).toMatchObject({
    abortedAt: 100,
    endedAt: 2100,
    release: { failed: true, restMs: 10 },
  });
});
