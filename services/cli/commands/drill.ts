import { Command } from 'commander';
import { countArgument } from '../arguments';
import { runDrill } from '../drill/drill';
import { KINDS } from '../drill/judge';
import { Lifetime } from '../lifetime';
import { Scratch } from '../local/scratch';

const EXAMPLES_SHOWN = 5;

export const drillCommand = new Command('drill')
  .summary('put a private deployment through faults, and check the promises')
  .description(
    'Start a private deployment, drive load through it while killing, freezing and disconnecting ' +
      'its parts, then check every reply against an independent model. It never touches stores ' +
      'that it did not start, and exits 0 only if every count is 0.',
  )
  .option('--seed <number>', 'fixes the schedule of faults', countArgument(0, 2 ** 31), 1)
  .option('--seconds <number>', 'how long load and faults last', countArgument(1, 600), 30)
  .action(({ seed, seconds }: { seed: number; seconds: number }) => {
    const lifetime = new Lifetime();
    return lifetime.run(async () => {
      const report = await runDrill(lifetime.own(new Scratch()), seed, seconds);
      const { jobs, retries, parked, among, faults, findings } = report;
      console.log(`Faults: ${faults.join(', ')}\n`);
      console.log(
        `${jobs} jobs, ${faults.length} faults, ${retries} requests sent again, ${parked} parked behind the locked row`,
      );
      const kinds = Object.entries(among).map(([kind, count]) => `${count} ${kind}`);
      console.log(`Among the jobs: ${kinds.join(', ')}`);
      for (const kind of KINDS) {
        console.log(`${kind.padEnd(12)}${findings[kind].length}`);
        for (const example of findings[kind].slice(0, EXAMPLES_SHOWN)) console.log(`  ${example}`);
      }
      return KINDS.some((kind) => findings[kind].length > 0) ? 1 : 0;
    }, 130);
  });
