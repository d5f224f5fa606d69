import path from 'node:path';
import { Lifetime } from '../../dist/services/cli/lifetime';
import { ensureInstalled } from '../../dist/services/cli/local/programs';
import { describeError } from '../../dist/shared/platform/logs/logger';
import { CONTENDERS } from './contenders/roster';
import { readOptions } from './options';
import { RESULTS_FILE, writeFolder } from './report/folder';
import type { Row } from './report/results';
import { faultsOf, figure, merge, readResults } from './report/results';
import { baselineTable, workloadTables } from './report/tables';
import { describeMachine } from './rig/machine';
import { Rig } from './rig/rig';
import type { WorkloadName } from './workloads';
import { WORKLOADS } from './workloads';
import type { Cell } from './workloads/workload';

const options = readOptions();
const startedAt = new Date().toISOString();
const lifetime = new Lifetime();

const cellsOf = (name: WorkloadName) =>
  WORKLOADS[name]
    .cells(options)
    .filter(({ contender }) => options.contenders?.includes(contender) ?? true);
const runsOf = (name: WorkloadName) => (WORKLOADS[name].once ? 1 : options.runs);

const isCompared = (name: WorkloadName, { contender }: Cell) =>
  Boolean(options.baseline) &&
  !WORKLOADS[name].noBaseline &&
  ['keylane', 'embedded'].includes(contender);

const chosen = options.only.filter((name) => cellsOf(name).length > 0);
const totalRuns = chosen.reduce((sum, name) => sum + cellsOf(name).length * runsOf(name), 0);
let runsDone = 0;

/** Round by round, so that a slow minute of the machine falls on every contender. */
async function measure(rig: Rig, name: WorkloadName): Promise<Row[]> {
  const cells = cellsOf(name);
  const { seconds } = options;
  const rows = cells.map(({ contender, size }): Row => {
    return { contender, size, startedAt, seconds, runs: [] };
  });
  for (let round = 0; round < runsOf(name); round += 1) {
    for (const [index, cell] of cells.entries()) {
      lifetime.interrupted.throwIfAborted();
      const clock = new Date(performance.now()).toISOString().slice(11, 19);
      const who = [name, CONTENDERS[cell.contender].label, figure(cell.size)].filter(Boolean);
      process.stderr.write(`[${(runsDone += 1)}/${totalRuns} ${clock}] ${who.join(', ')}: `);
      const run = await cell.run(rig);
      rows[index].runs.push(run);
      const other = isCompared(name, cell) ? await cell.run(rig, options.baseline) : undefined;
      if (other) (rows[index].baseline ??= []).push(other);
      const against = other ? ` (baseline ${figure(other.rate)}/s)` : '';
      console.error([`${figure(run.rate)}/s${against}`, ...run.faults].join('; '));
    }
  }
  return rows;
}

/** Fails if a check does. A missed target is a finding, not a failure. */
async function main(): Promise<number> {
  if (chosen.length === 0) throw new Error('None of these contenders runs in these workloads');
  await ensureInstalled(['redis-server', 'initdb']);
  const results = readResults(path.join(options.out, RESULTS_FILE));
  const profileFolder = options.cpuProf ? path.resolve(options.out, 'profiles') : undefined;
  const rig = await lifetime.own(new Rig({ profileFolder })).start();
  results.machine = await describeMachine(rig);
  const failures: string[] = [];
  for (const name of chosen) {
    try {
      const rows = await measure(rig, name);
      merge(results, name, rows);
      writeFolder(options.out, results);
      console.log(`\n${workloadTables(name, rows)}`);
      for (const row of rows) {
        failures.push(...faultsOf(row).map((fault) => `${name}, ${row.contender}: ${fault}`));
      }
    } catch (error) {
      lifetime.interrupted.throwIfAborted();
      console.error(describeError(error));
      failures.push(`${name}: ${describeError(error)}`);
    }
  }
  if (options.baseline) console.log(baselineTable(results));
  console.log(`JSON, tables and charts are in ${options.out}`);
  for (const failure of failures) console.error(`FAILED ${failure}`);
  // Here and not on the way out, where there is no time for so many processes and their profiles.
  await rig.stop();
  return failures.length > 0 ? 1 : 0;
}

void lifetime.run(main, 130);
