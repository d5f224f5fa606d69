// npm run simulate -- 100000             runs seeds 1 to 100,000
// npm run simulate -- 500 --from 2001    runs seeds 2,001 to 2,500
// npm run simulate -- --seed 7           replays one seed, and prints all that happened
import { parseArgs } from 'node:util';
import { simulate } from './simulate';

const FINDINGS_SHOWN = 3;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { seed: { type: 'string' }, from: { type: 'string', default: '1' } },
    allowPositionals: true,
  });
  const first = Number(values.seed ?? values.from);
  const seeds = values.seed ? 1 : Number(positionals[0] ?? 2000);
  if (!Number.isInteger(first) || !Number.isInteger(seeds) || seeds < 1)
    throw new Error('Give a number of seeds, or --seed and a number');
  const startedAt = performance.now();
  let [jobs, failed] = [0, 0];
  for (let seed = first; seed < first + seeds; seed += 1) {
    const trace = values.seed ? [] : undefined;
    const result = await simulate(seed, { trace });
    if (trace) console.log(trace.join('\n'));
    for (const finding of result.findings.slice(0, trace ? Infinity : FINDINGS_SHOWN))
      console.log(`seed ${seed}: ${finding}`);
    jobs += result.jobs;
    failed += Number(result.findings.length > 0);
  }
  const rate = Math.round((1000 * seeds) / (performance.now() - startedAt));
  console.log(`${seeds} seeds, ${jobs} jobs, ${failed} seeds failed, ${rate} seeds a second`);
  process.exitCode = Number(failed > 0);
}

void main();
