import { Chart, SPAN_MS } from './chart.js';
import { count, duration } from './widgets.js';

/** The newest second that the API has read began up to this long ago. */
const READING_LAG_MS = 2500;

const rate = new Chart({
  id: 'rate',
  title: 'Rate',
  format: count,
  headline: ({ succeeded, rejected, failed }) => [
    count(succeeded + rejected + failed),
    'jobs decided a second',
  ],
  series: [
    { field: 'succeeded', label: 'Succeeded', tone: 'good' },
    { field: 'rejected', label: 'Rejected', tone: 'warn' },
    { field: 'failed', label: 'Failed', tone: 'bad' },
  ],
});

const latency = new Chart({
  id: 'latency',
  title: 'Latency',
  format: duration,
  headline: ({ p50Ms }) => p50Ms !== null && [duration(p50Ms), 'from accepted to decided'],
  series: [
    { field: 'p50Ms', label: 'Median', tone: 'accent' },
    { field: 'p99Ms', label: '99th percentile', tone: 'cool' },
  ],
});

const backlog = new Chart({
  id: 'backlog',
  title: 'Backlog',
  format: count,
  headline: ({ depth, oldestAgeMs }) => [
    count(depth),
    depth > 0 ? `waiting, the oldest for ${duration(oldestAgeMs)}` : 'waiting',
  ],
  series: [
    { field: 'depth', label: 'All lanes', tone: 'accent' },
    { field: 'deepest', label: 'Deepest lane', tone: 'cool' },
  ],
});

/** No store keeps past depths, so the backlog is what this page has seen. */
let depths = [];

export function showCharts({ at, seconds, lanes }) {
  const now = Date.parse(at);
  const decided = seconds.map((second) => ({ ...second, at: Date.parse(second.at) }));
  const end = Math.max(decided.at(-1)?.at ?? 0, now - READING_LAG_MS);
  rate.show(decided, end);
  latency.show(decided, end);

  depths = depths.filter((point) => point.at < now && now - point.at <= SPAN_MS);
  if (lanes) {
    depths.push({
      at: now,
      depth: lanes.reduce((sum, lane) => sum + lane.depth, 0),
      deepest: Math.max(...lanes.map((lane) => lane.depth)),
      oldestAgeMs: Math.max(...lanes.map((lane) => lane.oldestAgeMs)),
    });
  }
  backlog.show(depths, now);
}
