import { existsSync, readFileSync } from 'node:fs';
import type { ContenderName } from '../contenders/roster';
import { CONTENDERS } from '../contenders/roster';
import type { Tally, Timing } from '../load/plan';
import type { Audit } from '../rig/books';
import type { Usage } from '../rig/meter';
import type { WorkloadName } from '../workloads';

/** What only some workloads measure, with its heading. */
export const FIGURES = {
  pool: 'Pool',
  addedMs: 'Added round trip, ms',
  postgresFlushMs: 'PostgreSQL flush, ms',
  redisFlushMs: 'Redis flush, ms',
  behindMs: 'Last write after, ms',
  longKeyCalls: 'Calls of the long key',
  behindBurstMs: 'p99 just after it was queued, ms',
  drainMs: 'Drained after, ms',
  deepest: 'Deepest backlog',
  aloneRate: 'A second, with no shop',
  startRate: 'A second, in the first third',
  endRate: 'A second, in the last third',
  updateEveryMs: 'Between two updates of a watcher, ms',
  codes: 'Codes',
  slowestCodeMs: 'Slowest code, ms',
  redisQueuedMb: 'Redis data when full, MB',
  redisAfterMb: 'Redis data after, MB',
};

/** `cpuUs` is for one request. */
export interface Run extends Usage, Audit, Partial<Timing> {
  /** Final answers a second. */
  rate: number;
  answers: Tally['answers'];
  figures: Partial<Record<keyof typeof FIGURES, number>>;
}

export interface Series {
  runs: Run[];
  /** What ended it early. */
  error?: string;
}

export interface Row extends Series {
  contender: ContenderName;
  size?: number;
  /** When the benchmark that measured it began. Only rows that share this were interleaved. */
  startedAt: string;
  seconds: number;
  /** The other checkout's runs, each made right after one of `runs`. */
  baseline?: Series & { unable: boolean };
}

export interface Results {
  machine?: string;
  workloads: Partial<Record<WorkloadName, Row[]>>;
}

export function perRequest({ cpuUs, peakMb }: Usage, requests: number): Usage {
  const shares = Object.entries(cpuUs).map(([part, used]) => [part, used / requests]);
  return { cpuUs: Object.fromEntries(shares), peakMb };
}

export function valuesOf(row: Series, read: (run: Run) => number | undefined): number[] {
  return row.runs.flatMap((run) => read(run) ?? []).sort((a, b) => a - b);
}

/** NaN where no run has the figure. */
export function median(row: Series, read: (run: Run) => number | undefined = (run) => run.rate) {
  const values = valuesOf(row, read);
  return (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
}

/** What makes the row's runs, or its baseline's, void. A control is void if it was never caught. */
export function faultsOf(row: Row, { runs, error }: Series = row): string[] {
  if (error) return [error];
  if (CONTENDERS[row.contender].kind !== 'control') return runs.flatMap((run) => run.faults);
  return runs.some((run) => run.oversold > 0) ? [] : ['the control did not oversell'];
}

export function failuresOf(row: Row): string[] {
  const others = row.baseline ? faultsOf(row, row.baseline) : [];
  return [...new Set([...faultsOf(row), ...others.map((fault) => `baseline: ${fault}`)])];
}

export function readResults(file: string): Results {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : { workloads: {} };
}

/** New rows replace all earlier rows of the same contenders. */
export function merge(results: Results, workload: WorkloadName, rows: Row[]): void {
  const kept = results.workloads[workload]?.filter(
    (earlier) => !rows.some(({ contender }) => contender === earlier.contender),
  );
  results.workloads[workload] = [...(kept ?? []), ...rows];
}

/** Three significant digits, but every digit of a whole number. */
export function figure(value: number | undefined): string {
  if (!Number.isFinite(value)) return '';
  const small = Math.abs(value as number) < 100;
  const digits = small ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return (value as number).toLocaleString('en', digits);
}
