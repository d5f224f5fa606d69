import { figure } from './results';

const WIDTH = 760;
const INK = '#1f2933';
const FAINT = '#616e7c';
const GRID = '#e4e7eb';

export interface Heading {
  title: string;
  subtitle: string;
}

export interface Bar {
  label: string;
  colour: string;
  value: number;
  low: number;
  high: number;
}

export interface Series {
  label: string;
  colour: string;
  points: [number, number][];
}

export interface Axis {
  title: string;
  ticks: number[];
  log?: boolean;
}

const at = (value: number) => value.toFixed(1);

function text(x: number, y: number, words: string, style = ''): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${at(x)}" y="${at(y)}" ${style}>${escaped}</text>`;
}

function path(points: number[][], style: string): string {
  return `<polyline points="${points.map((p) => p.map(at)).join(' ')}" fill="none" ${style}/>`;
}

/** On white, so that it reads on a dark page too. */
function sheet({ title, subtitle }: Heading, height: number, parts: string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${height}"`,
    ` role="img" font-family="system-ui, sans-serif" font-size="13" fill="${INK}">`,
    `<title>${title}</title><rect width="100%" height="100%" rx="6" fill="#fff"/>`,
    text(20, 30, title, 'font-size="17" font-weight="600"'),
    text(20, 50, subtitle, `fill="${FAINT}"`),
    ...parts,
    '</svg>\n',
  ].join('\n');
}

export function barChart(heading: Heading, bars: Bar[]): string {
  const [left, top, step] = [200, 70, 28];
  const x = (value: number) => left + (value / Math.max(...bars.map((bar) => bar.high))) * 490;
  const parts = bars.flatMap(({ label, colour, value, low, high }, index) => {
    const y = top + index * step + 10;
    const whisker = [low, high].map((end) => [x(end), y]);
    return [
      text(left - 10, y + 5, label, 'text-anchor="end"'),
      `<rect x="${left}" y="${y - 10}" width="${at(x(value) - left)}" height="20" fill="${colour}"/>`,
      path(whisker, `stroke="${INK}" stroke-width="1.5"`),
      text(x(high) + 8, y + 5, figure(value)),
    ];
  });
  return sheet(heading, top + bars.length * step + 12, parts);
}

export function evenTicks(max: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(max / 6));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor * 6 >= max) ?? 10);
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step);
}

function scale({ ticks, log }: Axis, from: number, to: number): (value: number) => number {
  const bend = log ? Math.log : Number;
  const [first, last] = [bend(ticks[0]), bend(ticks[ticks.length - 1])];
  return (value) => from + ((bend(value) - first) / (last - first)) * (to - from);
}

export function lineChart(heading: Heading, across: Axis, up: Axis, series: Series[]): string {
  const [left, right, top, bottom] = [70, 560, 95, 360];
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const faint = (anchor: string) => `text-anchor="${anchor}" fill="${FAINT}"`;
  return sheet(heading, bottom + 56, [
    text(20, top - 16, up.title, faint('start')),
    text((left + right) / 2, bottom + 42, across.title, faint('middle')),
    ...across.ticks.map((tick) => text(x(tick), bottom + 20, figure(tick), faint('middle'))),
    ...up.ticks.flatMap((tick) => [
      `<path d="M${left} ${at(y(tick))}H${right}" stroke="${GRID}"/>`,
      text(left - 8, y(tick) + 4, figure(tick), faint('end')),
    ]),
    ...series.flatMap(({ label, colour, points }, index) => {
      const stroke = `stroke="${colour}" stroke-width="2.5" stroke-linejoin="round"`;
      const line = points.map((point) => [x(point[0]), y(point[1])]);
      return [
        path(line, stroke),
        `<path d="M${right + 16} ${top + index * 22}h18" ${stroke}/>`,
        text(right + 40, top + index * 22 + 4, label),
      ];
    }),
  ]);
}
