import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { WorkloadName } from '../workloads';
import { WORKLOADS } from '../workloads';
import { chartsOf } from './charts';
import type { Results } from './results';
import { keepsTable, summaryTables, workloadTable } from './tables';

export const RESULTS_FILE = 'results.json';

export function writeFolder(folder: string, results: Results): void {
  const tables = (Object.keys(WORKLOADS) as WorkloadName[]).flatMap((name) => {
    const rows = results.workloads[name];
    return rows ? workloadTable(name, rows) : [];
  });
  const files = {
    [RESULTS_FILE]: JSON.stringify(results, undefined, 1),
    'tables.md': [`${results.machine}\n`, keepsTable(), ...tables, summaryTables(results)].join(
      '\n',
    ),
    ...chartsOf(results),
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    if (content) writeFileSync(path.join(folder, name), content);
  }
}
