import type { Statement } from '../../platform/postgres/connect';
import { isoTime } from '../jobs/times';
import { routeOfId } from '../routing/ids';
import type { Family, Route } from '../routing/lanes';
import { routeCode } from '../routing/lanes';
import type { LaneJob } from '../scheduling/ports';
import { entryTypeOf } from '../jobs/notices';

/**
 * The most characters in one entry. An entry is rewritten whenever some of its jobs leave. Tasks leave one
 * at a time, so their entries are kept smaller.
 */
const CHUNK_CHARS = { task: 16 * 1024, other: 128 * 1024 };
/** JSON always escapes this character, so it can safely separate the entries in one text. */
const BETWEEN_ENTRIES = '\x1e';

/** Jobs that become one entry. */
interface Chunk {
  jobs: LaneJob[];
  /** The JSON of each job. */
  lines: string[];
  chars: number;
}

export interface ParkOptions {
  /** Why no job of this type can run for now, if that is so. */
  errorOf?: (type: string) => string | undefined;
  lapses?: number;
}

function areAlike(a: LaneJob, b: LaneJob): boolean {
  return (
    a.type === b.type && a.lane === b.lane && a.group === b.group && a.keys.length === b.keys.length
  );
}

/**
 * Groups jobs into entries. A job joins an earlier entry if both have the same type, lane, group and keys,
 * and no job between them has one of those keys. For example, jobs on the keys A, B, A make two entries,
 * but jobs on A, A+B, A make three.
 */
export function chunksOf(jobs: LaneJob[]): Chunk[] {
  const chunks: Chunk[] = [];
  const lastOnKey = new Map<string | undefined, Chunk>();
  for (const job of jobs) {
    const line = JSON.stringify(job);
    let chunk = lastOnKey.get(job.keys[0]);
    const isAlike =
      chunk &&
      areAlike(chunk.jobs[0] as LaneJob, job) &&
      job.keys.every((key) => lastOnKey.get(key) === chunk);
    if (
      !chunk ||
      !isAlike ||
      chunk.chars + line.length > CHUNK_CHARS[job.task ? 'task' : 'other']
    ) {
      chunks.push((chunk = { jobs: [], lines: [], chars: 0 }));
      for (const key of job.keys) lastOnKey.set(key, chunk);
    }
    chunk.jobs.push(job);
    chunk.lines.push(line);
    chunk.chars += line.length;
  }
  return chunks;
}

/** Adds the jobs to the waiting table, at the back of their lines. */
export function parkJobs(
  family: Family,
  jobs: LaneJob[],
  { errorOf, lapses = 0 }: ParkOptions = {},
): Statement[] {
  if (jobs.length === 0) return [];
  const chunks = chunksOf(jobs);
  let first = 1;
  const entries = chunks.map((chunk) => {
    const job = chunk.jobs[0] as LaneJob;
    const { id, type, keys, group = '', acceptedAt } = job;
    const route = routeCode(routeOfId(id) as Route);
    const [jobs, error] = [chunk.jobs.length, errorOf?.(type)];
    const entry = {
      type: entryTypeOf(job),
      tenant: group,
      route,
      keys,
      jobs,
      first,
      lapses,
      error,
      acceptedAt: isoTime(acceptedAt),
    };
    first += entry.jobs;
    return entry;
  });
  const ordered = chunks.flatMap((chunk) => chunk.jobs);
  const extras = ordered
    .filter(({ expiresAt, task, idempotency }) => expiresAt !== undefined || (task && idempotency))
    .map(({ id, expiresAt, task, idempotency }) => [
      id,
      [expiresAt === undefined ? null : isoTime(expiresAt), task && idempotency],
    ]);
  const values = [
    family.name,
    JSON.stringify(entries),
    chunks.map(({ lines }) => lines.join('\n')).join(BETWEEN_ENTRIES),
    `{${ordered.map(({ id }) => id).join()}}`,
    `{${ordered.map(({ acceptedAt }) => acceptedAt).join()}}`,
    JSON.stringify(Object.fromEntries(extras)),
  ];
  return [{ sql: 'select keylane.park(?, ?, ?, ?, ?, ?) as ready', values }];
}
