import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import type { Overview } from '../../../console/overview';
import { count, duration } from '../data/format';
import { Chart, SPAN_MS } from '../parts/chart';

/** The newest second that the API has read began up to this long ago. */
const READING_LAG_MS = 2500;

interface Depth {
  time: number;
  all: number;
  deepest: number;
  oldestAgeMs: number;
}

/** No store keeps past depths, so the backlog is what this screen has seen. */
function useDepths({ at, lanes }: Overview): Depth[] {
  const seen = useRef<Depth[]>([]);
  return useMemo(() => {
    const time = Date.parse(at);
    const kept = seen.current.filter((point) => point.time < time && time - point.time <= SPAN_MS);
    if (lanes) {
      kept.push({
        time,
        all: lanes.reduce((sum, lane) => sum + lane.depth, 0),
        deepest: Math.max(...lanes.map((lane) => lane.depth)),
        oldestAgeMs: Math.max(...lanes.map((lane) => lane.oldestAgeMs)),
      });
    }
    return (seen.current = kept);
  }, [at]);
}

export function Charts({ overview }: { overview: Overview }): JSX.Element {
  const now = Date.parse(overview.at);
  const seconds = overview.seconds.map((second) => ({ ...second, time: Date.parse(second.at) }));
  const end = Math.max(seconds.at(-1)?.time ?? 0, now - READING_LAG_MS);
  return (
    <div class="charts">
      <Chart
        title="Rate"
        points={seconds}
        end={end}
        format={count}
        leastTop={10}
        headline={({ succeeded, rejected, failed }) => [
          count(succeeded + rejected + failed),
          'jobs decided a second',
        ]}
        series={[
          { label: 'Succeeded', tone: 'good', value: ({ succeeded }) => succeeded },
          { label: 'Rejected', tone: 'warn', value: ({ rejected }) => rejected },
          { label: 'Failed', tone: 'bad', value: ({ failed }) => failed },
        ]}
      />
      <Chart
        title="Latency"
        points={seconds}
        end={end}
        format={duration}
        leastTop={10}
        headline={({ p50Ms }) => [
          p50Ms === null ? '–' : duration(p50Ms),
          'from accepted to decided',
        ]}
        series={[
          { label: 'Median', tone: 'accent', value: ({ p50Ms }) => p50Ms },
          { label: '99th percentile', tone: 'cool', value: ({ p99Ms }) => p99Ms },
        ]}
      />
      <Chart
        title="Backlog"
        points={useDepths(overview)}
        end={now}
        format={count}
        leastTop={10}
        headline={({ all, oldestAgeMs }) => [
          count(all),
          all > 0 ? `waiting, the oldest for ${duration(oldestAgeMs)}` : 'waiting',
        ]}
        series={[
          { label: 'All lanes', tone: 'accent', value: ({ all }) => all },
          { label: 'Deepest lane', tone: 'cool', value: ({ deepest }) => deepest },
        ]}
      />
    </div>
  );
}
