import { existsSync } from 'node:fs';
import path from 'node:path';
import { describeError } from '../../dist/shared/platform/logs/logger';
import { CONTENDERS } from './contenders/roster';
import type { Options } from './options';
import type { Row, Series } from './report/results';
import { figure } from './report/results';
import type { Rig } from './rig/rig';
import type { WorkloadName } from './workloads';
import { WORKLOADS } from './workloads';
import type { Cell } from './workloads/workload';

const startedAt = new Date().toISOString();

export function cellsOf(name: WorkloadName, options: Options): Cell[] {
  return WORKLOADS[name]
    .cells(options)
    .filter(({ contender }) => options.contenders?.includes(contender) ?? true);
}

function rowOf({ contender, size, needs = '' }: Cell, { seconds, baseline }: Options): Row {
  const row: Row = { contender, size, startedAt, seconds, runs: [] };
  if (baseline && CONTENDERS[contender].ours) {
    row.baseline = { runs: [], unable: !existsSync(path.join(baseline, 'dist', needs)) };
  }
  return row;
}

/** Round by round, so that a slow minute of the machine falls on every contender. */
export async function measure(
  rig: Rig,
  name: WorkloadName,
  options: Options,
  interrupted: AbortSignal,
): Promise<Row[]> {
  /** A contender that breaks is stopped and sits out its other rounds. */
  async function run(cell: Cell, series: Series, checkout?: string): Promise<void> {
    if (series.error) return;
    const clock = new Date(performance.now()).toISOString().slice(14, 19);
    const who = [name, CONTENDERS[cell.contender].label, checkout && 'baseline', figure(cell.size)];
    process.stderr.write(`[${clock}] ${who.filter(Boolean).join(', ')}: `);
    try {
      const done = await cell.run(rig, checkout);
      series.runs.push(done);
      console.error([`${figure(done.rate)}/s`, ...done.faults].join('; '));
    } catch (error) {
      interrupted.throwIfAborted();
      series.error = describeError(error);
      console.error(series.error);
      await rig.discardAwake();
    }
    interrupted.throwIfAborted();
  }

  const cells = cellsOf(name, options);
  const rows = cells.map((cell) => rowOf(cell, options));
  for (let round = 0; round < options.runs; round += 1) {
    for (const [index, cell] of cells.entries()) {
      if (cell.once && round > 0) continue;
      const { baseline } = rows[index];
      await run(cell, rows[index]);
      if (baseline && !baseline.unable) await run(cell, baseline, options.baseline);
    }
  }
  return rows;
}
