import { isoTime } from '../../engine/jobs/times';
import type { DecidedJob } from '../../engine/operations/operation';
import type { JobEvent } from '../../engine/operations/outcome';
import { isId } from '../../engine/routing/ids';
import { describeError } from '../../platform/logs/logger';
import type { Statement } from '../../platform/postgres/connect';

const MAX_EVENT_CHARS = 1024 * 1024;
/**
 * A batch whose events are longer than this is stored in several rows, so that a reader's memory is
 * bounded.
 */
const ROW_CHARS = 1024 * 1024;

/**
 * Never throws for bad `data`. An event of a user's own operation may hold anything, and must not
 * stop its lane.
 */
function lineOf({ job, finishedAt }: DecidedJob, event: JobEvent): string {
  const { id, keys, sequence, traceparent, tracestate } = job;
  const jobId = typeof event.jobId === 'string' && isId(event.jobId) ? event.jobId : id;
  const [type, timestamp, key] = [String(event.type), isoTime(finishedAt), keys[0] ?? ''];
  try {
    const line = JSON.stringify({
      type,
      timestamp,
      jobId,
      key,
      sequence,
      traceparent,
      tracestate,
      data: event.data,
    });
    if (line.length > MAX_EVENT_CHARS) throw new Error(`over ${MAX_EVENT_CHARS} characters`);
    return line;
  } catch (thrown) {
    const error = `The event's data was left out: ${describeError(thrown)}`;
    return JSON.stringify({ type, timestamp, jobId, key, sequence, data: null, error });
  }
}

/** A failure's error may quote the job's input, so its event only names the job. */
function eventsOf({ job, ending }: DecidedJob): JobEvent[] {
  return ending.status === 'failed'
    ? [{ type: 'job.failed', data: { type: job.type } }]
    : (ending.events ?? []);
}

/** Appends a batch's events to the log. It takes no lock that another batch could want. */
export function recordEvents(decided: DecidedJob[]): Statement[] {
  const rows: { at: Date; lines: string[]; chars: number }[] = [];
  for (const each of decided) {
    const { finishedAt } = each;
    for (const event of eventsOf(each)) {
      let row = rows.at(-1);
      if (!row || row.chars >= ROW_CHARS)
        rows.push((row = { at: finishedAt, lines: [], chars: 0 }));
      const line = lineOf(each, event);
      row.lines.push(line);
      row.chars += line.length;
      if (finishedAt > row.at) row.at = finishedAt;
    }
  }
  return rows.map(({ at, lines }) => ({
    sql: 'insert into keylane.event_batches (decided_at, count, events) values (?, ?, ?)',
    values: [isoTime(at), lines.length, lines.join('\n')],
  }));
}
