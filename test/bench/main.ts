import path from 'node:path';
import { Lifetime } from '../../dist/services/cli/lifetime';
import { ensureInstalled } from '../../dist/services/cli/local/programs';
import { cellsOf, measure } from './measure';
import { readOptions } from './options';
import { RESULTS_FILE, writeFolder } from './report/folder';
import { failuresOf, merge, readResults } from './report/results';
import { summaryTables, workloadTable } from './report/tables';
import { describeMachine } from './rig/machine';
import { Rig } from './rig/rig';
import { WORKLOADS } from './workloads';

const options = readOptions();
const lifetime = new Lifetime();

/** Fails if a contender or a check does, but only after all the others have run. */
async function main(): Promise<number> {
  const chosen = options.only.filter((name) => cellsOf(name, options).length > 0);
  if (chosen.length === 0) throw new Error('None of these contenders runs in these workloads');
  await ensureInstalled(['redis-server', 'initdb']);
  const results = readResults(path.join(options.out, RESULTS_FILE));
  const profileFolder = options.cpuProf ? path.resolve(options.out, 'profiles') : undefined;
  const rig = await lifetime.own(new Rig({ profileFolder })).start();
  results.machine = await describeMachine(rig);
  console.log(`${results.machine}\n`);
  const problems: string[] = [];
  let failed = false;
  for (const name of chosen) {
    const obstacle = WORKLOADS[name].obstacle?.(rig);
    if (obstacle) {
      problems.push(`NOT RUN ${name}: ${obstacle}`);
      continue;
    }
    const rows = await measure(rig, name, options, lifetime.interrupted);
    merge(results, name, rows);
    writeFolder(options.out, results);
    console.log(`\n${workloadTable(name, rows)}`);
    for (const row of rows) {
      for (const failure of failuresOf(row)) {
        problems.push(`FAILED ${name}, ${row.contender}: ${failure}`);
        failed = true;
      }
    }
  }
  console.log(`${summaryTables(results)}\nJSON, tables and charts are in ${options.out}`);
  for (const problem of problems) console.error(problem);
  // Here and not on the way out, where there is no time for so many processes and their profiles.
  await rig.stop();
  return failed ? 1 : 0;
}

void lifetime.run(main, 130);
