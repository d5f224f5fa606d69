import type { Keeps } from '../contenders/roster';
import { CONTENDERS } from '../contenders/roster';
import type { Part } from '../rig/meter';
import type { WorkloadName } from '../workloads';
import { WORKLOADS } from '../workloads';
import type { Column } from './markdown';
import { section } from './markdown';
import type { Results, Row, Run, Series } from './results';
import { faultsOf, figure, FIGURES, median, valuesOf } from './results';

const NODE_PARTS: Part[] = ['api', 'intake', 'worker'];
const MAX_FAULT_CHARS = 80;

const isOurs = ({ contender }: Row) => CONTENDERS[contender].ours;

function range(values: number[]): string {
  return [...new Set([values[0], values.at(-1)].map(figure))].join('–');
}

/** Empty for a contender that passed. */
function checkOf(row: Row, series: Series = row): string {
  const [fault] = faultsOf(row, series);
  if (fault) return `FAILED: ${fault.replace(/[\s|]+/g, ' ').slice(0, MAX_FAULT_CHARS)}`;
  const { kind } = CONTENDERS[row.contender];
  if (kind === 'ceiling') return 'writes nothing';
  return kind ? `oversold by ${range(valuesOf(row, (run) => run.oversold))}` : '';
}

/** That of the medians, then that of each round. Rates that failed a check give none. */
function ratio(top?: Row, bottom?: Row, under: Series | undefined = bottom): string {
  if (!top || !bottom || !under?.runs.length || top === under) return '';
  if (faultsOf(top).length + faultsOf(bottom, under).length > 0) return '';
  const times = (value: number) => value.toFixed(value < 10 ? 2 : 1);
  const overall = times(median(top) / median(under));
  if (top.startedAt !== bottom.startedAt) return `${overall} (not interleaved)`;
  if (under.runs.length < 2 || under.runs.length !== top.runs.length) return overall;
  return `${overall} (${top.runs.map(({ rate }, at) => times(rate / under.runs[at].rate)).join(', ')})`;
}

function cpu(series: Series, ...parts: Part[]): string {
  const sum = ({ cpuUs }: Run) => parts.reduce((total, part) => total + (cpuUs[part] ?? 0), 0);
  return figure(median(series, sum) || undefined);
}

function peak(series: Series, ...parts: Part[]): string {
  const sizes = parts.flatMap((part) => valuesOf(series, (run) => run.peakMb[part]));
  return figure(Math.max(...sizes));
}

export function workloadTable(name: WorkloadName, unsorted: Row[]): string {
  const { title, sizeOf = '', bySize } = WORKLOADS[name];
  const rows = unsorted.toSorted(
    (a, b) => (a.size ?? 0) - (b.size ?? 0) || (median(b) || 0) - (median(a) || 0),
  );
  const oursBeside = (row: Row) => rows.find((each) => isOurs(each) && each.size === row.size);
  return section(title, rows, [
    [sizeOf, (row) => figure(row.size)],
    ['Contender', (row) => (bySize ? '' : CONTENDERS[row.contender].label)],
    ['A second', (row) => figure(median(row))],
    ['Spread', (row) => (row.runs.length > 1 ? range(valuesOf(row, (run) => run.rate)) : '')],
    bySize
      ? ['Ratio to the first row', (row) => ratio(row, rows[0])]
      : ["Keylane's ratio to it", (row) => ratio(oursBeside(row), row)],
    ['p50, ms', (row) => figure(median(row, (run) => run.p50))],
    ['p99, ms', (row) => figure(median(row, (run) => run.p99))],
    ['Node.js, µs', (row) => cpu(row, ...NODE_PARTS)],
    ['PostgreSQL, µs', (row) => cpu(row, 'postgres')],
    ['Redis, µs', (row) => cpu(row, 'redis')],
    ['Peak MB', (row) => peak(row, 'api', 'worker')],
    ...(Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((key): Column<Row> => [
      FIGURES[key],
      (row) => figure(median(row, (run) => run.figures[key])),
    ]),
    ['Check', (row) => checkOf(row)],
  ]);
}

export function keepsTable(): string {
  const groups = new Map<string, { labels: string[]; keeps: Keeps }>();
  for (const { label, keeps, ours } of Object.values(CONTENDERS)) {
    if (!keeps) continue;
    const same = JSON.stringify([keeps, ours]);
    groups.set(same, { keeps, labels: [...(groups.get(same)?.labels ?? []), label] });
  }
  const yesOrNo = (what: keyof Keeps) => (group: { keeps: Keeps }) =>
    group.keeps[what] ? 'yes' : 'no';
  return section(
    'What each keeps',
    [...groups.values()],
    [
      ['Contender', ({ labels }) => labels.join('; ')],
      ['Order across processes', yesOrNo('order')],
      ['Accepts while PostgreSQL is down', yesOrNo('outage')],
      ['Commits before "you won"', yesOrNo('commit')],
    ],
  );
}

/** Keylane's rows of every workload: against the baseline, and what each process used. */
export function summaryTables({ workloads }: Results): string {
  type Item = { name: WorkloadName; row: Row };
  const items = (Object.keys(WORKLOADS) as WorkloadName[]).flatMap((name): Item[] =>
    (workloads[name] ?? []).filter(isOurs).map((row) => ({ name, row })),
  );
  const what: Column<Item>[] = [
    ['Workload', ({ name }) => name],
    ['Size', ({ row }) => figure(row.size)],
  ];
  const compared = items.flatMap(({ name, row }) =>
    row.baseline ? { name, row, other: row.baseline } : [],
  );
  const baseline = section('Against the baseline', compared, [
    ...what,
    ['A second', ({ row }) => figure(median(row))],
    ['Baseline', ({ other }) => figure(median(other))],
    ['Ratio', ({ row, other }) => (other.unable ? 'it cannot run this' : ratio(row, row, other))],
    ['Peak MB', ({ row }) => peak(row, 'api', 'worker')],
    ["Baseline's peak MB", ({ other }) => peak(other, 'api', 'worker')],
    ['Check', ({ row, other }) => checkOf(row) || checkOf(row, other)],
  ]);
  const cost = section("Keylane's CPU for one job, and its peak memory", items, [
    ...what,
    ['API, µs', ({ row }) => cpu(row, 'api')],
    ['Worker, µs', ({ row }) => cpu(row, 'worker')],
    ['PostgreSQL, µs', ({ row }) => cpu(row, 'postgres')],
    ['Redis, µs', ({ row }) => cpu(row, 'redis')],
    ['Callers, µs', ({ row }) => cpu(row, 'load')],
    ['API, MB', ({ row }) => peak(row, 'api')],
    ['Worker, MB', ({ row }) => peak(row, 'worker')],
    ['Redis, MB', ({ row }) => peak(row, 'redis')],
  ]);
  return [baseline, cost].filter(Boolean).join('\n');
}
