import type { ContenderName } from '../contenders/roster';
import { CONTENDERS } from '../contenders/roster';
import { WORKLOADS } from '../workloads';
import type { Results, Row } from './results';
import { faultsOf, median, valuesOf } from './results';
import type { Series } from './svg';
import { barChart, evenTicks, lineChart } from './svg';

/** Those that the line chart shows, in colours that colour-blind readers can tell apart. */
const COLOURS: Partial<Record<ContenderName, string>> = {
  keylane: '#0072b2',
  update: '#e69f00',
  group: '#009e73',
};

function seriesOf(rows: Row[]): Series[] {
  return (Object.entries(COLOURS) as [ContenderName, string][])
    .map(([name, colour]) => ({
      label: CONTENDERS[name].label,
      colour,
      points: rows
        .filter(({ contender }) => contender === name)
        .map((row): [number, number] => [Number(row.size), median(row)]),
    }))
    .filter(({ points }) => points.length > 0);
}

const along = (series: Series[], axis: 0 | 1) =>
  series.flatMap(({ points }) => points.map((point) => point[axis]));

function rateChart(title: string, rows: Row[]): string | undefined {
  const bars = rows.map((row) => {
    const { label, kind, ours } = CONTENDERS[row.contender];
    const rates = valuesOf(row, (run) => run.rate);
    const colour = ours ? (COLOURS.keylane as string) : kind ? '#d9dee3' : '#9aa5b1';
    return { label, colour, value: median(row), low: rates[0], high: Math.max(...rates) };
  });
  if (bars.length === 0) return undefined;
  const subtitle = 'Final answers a second over HTTP: the median run, and a line for the spread';
  bars.sort((a, b) => b.value - a.value);
  return barChart({ title, subtitle }, bars);
}

function clientsChart(rows: Row[]): string | undefined {
  const series = seriesOf(rows);
  if (series.length === 0) return undefined;
  const ticks = [...new Set(along(series, 0))].sort((a, b) => a - b);
  return lineChart(
    { title: 'Rate by number of clients', subtitle: 'One hot item over HTTP, the median run' },
    { title: 'Clients, log scale', ticks, log: true },
    { title: 'Final answers a second', ticks: evenTicks(Math.max(...along(series, 1))) },
    series,
  );
}

/** File name to SVG, where there are rows to draw. A row that failed its check is not drawn. */
export function chartsOf({ workloads }: Results): Record<string, string | undefined> {
  const sound = (rows: Row[] = []) => rows.filter((row) => faultsOf(row).length === 0);
  return {
    'rate.svg': rateChart(WORKLOADS.hot.title, sound(workloads.hot)),
    'disk.svg': rateChart(WORKLOADS.disk.title, sound(workloads.disk)),
    'clients.svg': clientsChart(sound(workloads.clients)),
  };
}
