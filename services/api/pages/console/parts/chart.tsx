import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { moment } from '../data/format';
import type { Tone } from './text';

export const SPAN_MS = 60_000;
const HEIGHT = 132;
/** Points further apart than this are not joined: nothing is known of the time between. */
const MAX_GAP_MS = 5000;

interface ChartProps<Point> {
  title: string;
  /** Oldest first, each with its time in milliseconds. */
  points: (Point & { time: number })[];
  end: number;
  series: { label: string; tone: Tone; value: (point: Point) => number | null }[];
  format: (value: number) => string;
  /** The least top of the scale, so that an idle chart has whole numbers on it. */
  leastTop: number;
  headline: (point: Point) => [figure: string, words: string];
}

/** Read at each drawing, so that a chart follows a change between light and dark. */
function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

function optionsOf<Point>(
  { series, format, leastTop }: ChartProps<Point>,
  onPoint: (secondsAgo?: number) => void,
): uPlot.Options {
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const axis = { font, stroke: () => colour('quiet'), ticks: { show: false } };
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, range: [-SPAN_MS / 1000, 0] },
      y: { range: (_plot, _min, max) => [0, Math.max((max ?? 0) * 1.1, leastTop)] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        gap: 8,
        grid: { show: false },
        splits: [-60, -30, 0],
        values: ['1 min ago', '30 s', 'now'],
      },
      {
        ...axis,
        size: 54,
        space: 34,
        grid: { stroke: () => colour('rule'), width: 1 },
        values: (_plot, splits) => splits.map(format),
      },
    ],
    series: [
      {},
      // The first is drawn last, so that a line at zero does not cover it.
      ...series.toReversed().map(({ tone }) => ({
        stroke: () => colour(tone),
        fill: () => `${colour(tone)}1a`,
        width: 1.75,
        points: { show: false },
      })),
    ],
    hooks: { setCursor: [({ cursor, data }) => onPoint(data[0][cursor.idx ?? -1])] },
  };
}

export function Chart<Point>(props: ChartProps<Point>): JSX.Element {
  const { title, points, end, series, format, headline } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const [pointedAt, setPointedAt] = useState<number>();
  const xOf = ({ time }: { time: number }): number => (time - end) / 1000;

  useEffect(() => {
    const element = box.current as HTMLDivElement;
    const made = (plot.current = new uPlot(optionsOf(props, setPointedAt), [[]], element));
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, []);

  useEffect(() => {
    const drawn = points.flatMap((point, index) => {
      const afterGap = point.time - (points[index - 1]?.time ?? point.time) > MAX_GAP_MS;
      return [...(afterGap ? [{ x: xOf(point) - 1, point: null }] : []), { x: xOf(point), point }];
    });
    const lines = series.map(({ value }) => drawn.map(({ point }) => point && value(point)));
    plot.current?.setData([drawn.map(({ x }) => x), ...lines.reverse()]);
  }, [points, end]);

  // The readings stop while a store is away, and the last one must not pass for the present.
  const current = points.findLast(({ time }) => end - time <= MAX_GAP_MS);
  const pointed = points.find((each) => xOf(each) === pointedAt);
  const point = pointed ?? current;
  const [figure, words] = point ? headline(point) : ['–', ''];
  return (
    <section class="card chart" aria-label={title}>
      <h2>
        {title} {pointed ? <b>at {moment(new Date(pointed.time).toISOString())}</b> : 'now'}
      </h2>
      <p class="figure">
        <b>{figure}</b> {words}
      </p>
      <div ref={box} class="plot" aria-hidden />
      <p class="legend">
        {series.map(({ label, tone, value }) => {
          const shown = point && value(point);
          return (
            <span class={`key ${tone}`}>
              {label} <b>{shown == null ? '–' : format(shown)}</b>
            </span>
          );
        })}
      </p>
    </section>
  );
}
