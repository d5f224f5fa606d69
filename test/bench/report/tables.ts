import { CONTENDERS } from '../contenders/roster';
import { PARTS } from '../rig/meter';
import type { WorkloadName } from '../workloads';
import { WORKLOADS } from '../workloads';
import type { Results, Row } from './results';
import { faultsOf, figure, FIGURES, median, valuesOf } from './results';

const PART_NAMES = {
  api: 'API',
  intake: 'Intake',
  worker: 'Worker',
  redis: 'Redis',
  postgres: 'PostgreSQL',
  load: 'Load generator',
  proxy: 'Proxy',
};

type Column<Item> = [heading: string, text: (item: Item) => string];

/** Markdown that reads well in a terminal too. Empty columns are left out. */
function table<Item>(items: Item[], columns: Column<Item>[]): string {
  const padded = columns
    .map(([heading, text]) => [heading, ...items.map(text)])
    .filter((texts) => texts.slice(1).some(Boolean))
    .map(([heading, ...texts]) => {
      const width = Math.max(3, heading.length, ...texts.map(({ length }) => length));
      const numeric = texts.every((text) => /^[\d,.–]*$/.test(text));
      const rule = numeric ? ':'.padStart(width, '-') : '-'.repeat(width);
      return [heading, rule, ...texts].map((text) => text[numeric ? 'padStart' : 'padEnd'](width));
    });
  return padded[0].map((_, at) => `| ${padded.map((texts) => texts[at]).join(' | ')} |`).join('\n');
}

function range(values: number[]): string {
  return [...new Set([values[0], values.at(-1)].map(figure))].join('–');
}

function checkOf(row: Row): string {
  const [fault] = faultsOf(row);
  if (fault) return `FAILED: ${fault}`;
  const { kind } = CONTENDERS[row.contender];
  if (kind === 'ceiling') return 'writes nothing';
  return kind ? `oversold by ${range(valuesOf(row, (run) => run.oversold))}` : 'passed';
}

export function workloadTables(name: WorkloadName, unsorted: Row[]): string {
  const { title, sizeOf = '' } = WORKLOADS[name];
  const rows = unsorted.toSorted((a, b) => (a.size ?? 0) - (b.size ?? 0) || median(b) - median(a));
  const who: Column<Row>[] = [
    [sizeOf, (row) => figure(row.size)],
    ['Contender', (row) => CONTENDERS[row.contender].label],
  ];
  const speed = table(rows, [
    ...who,
    ['Answers/s', (row) => figure(median(row))],
    ['Spread', (row) => (row.runs.length > 1 ? range(valuesOf(row, (run) => run.rate)) : '')],
    ['p50, ms', (row) => figure(median(row, (run) => run.p50))],
    ['p99, ms', (row) => figure(median(row, (run) => run.p99))],
    ...(Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((key): Column<Row> => [
      FIGURES[key],
      (row) => figure(median(row, (run) => run.figures[key])),
    ]),
    ['Check', checkOf],
  ]);
  const cost = table(rows, [
    ...who,
    ...PARTS.map((part): Column<Row> => [
      `${PART_NAMES[part]}, µs`,
      (row) => figure(median(row, (run) => run.cpuUs[part])),
    ]),
    ...PARTS.map((part): Column<Row> => [
      `${PART_NAMES[part]}, MB`,
      (row) => figure(valuesOf(row, (run) => run.peakMb[part]).at(-1)),
    ]),
  ]);
  return `### ${title}\n\n${speed}\n\nCPU for one request, and peak memory:\n\n${cost}\n`;
}

export function baselineTable({ workloads }: Results): string {
  const compared = Object.entries(workloads).flatMap(([name, rows]) =>
    rows.flatMap((row) =>
      row.baseline ? { name, row, other: median({ ...row, runs: row.baseline }) } : [],
    ),
  );
  const rows = table(compared, [
    ['Work', ({ name }) => WORKLOADS[name].title],
    ['Size', ({ row }) => figure(row.size)],
    ['Answers/s', ({ row }) => figure(median(row))],
    ['Baseline', ({ other }) => figure(other)],
    ['Ratio', ({ row, other }) => figure(median(row) / other)],
  ]);
  return `### Against the baseline\n\n${rows}\n`;
}
