import { Command, ROOT } from '../support/command';
import { simulate } from './simulate';

async function traceOf(seed) {
  const trace = [];
  await simulate(seed, { trace });
  return trace.join('\n');
}

test('a seed always plays out the same way, whatever ran before it', async () => {
  const seeds = [7, 8, 9, 10];
  const traces = [];
  for (const seed of [...seeds, ...seeds]) traces.push(await traceOf(seed));
  expect(traces.slice(seeds.length)).toEqual(traces.slice(0, seeds.length));
  expect(new Set(traces).size).toBe(seeds.length);
});

test('the first seeds reach the rare states', async () => {
  let missing = [
    /(notify|fetch) is half-open/,
    /step 3 of the layout/,
    /Error: fenced/,
    /Error: paused/,
    /A row is locked/,
    /killed or stalled/,
    /"superseded"/,
    /"job_cancelled"/,
    /"job_expired"/,
    /"idempotency_key_reused"/,
    /refund-1:\S+ ends/,
    /(operations-\S+) #2 .*\n(.*\n)*.* \1 #1 /,
  ];
  for (let seed = 1; seed <= 500 && missing.length > 0; seed += 1) {
    const trace = await traceOf(seed);
    missing = missing.filter((pattern) => !pattern.test(trace));
  }
  expect(missing).toEqual([]);
});

// In a process of its own, where promises cost a fraction of what they do under Jest.
test('500 seeds pass every check', async () => {
  const words = ['npm', 'run', '--silent', 'simulate', '--', '500'];
  expect(await new Command(words, { cwd: ROOT }).succeeded()).toMatch(
    /^500 seeds, \d{5,} jobs, 0 seeds failed/,
  );
}, 300_000);
