import { query } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import { operationOfEntry } from '../jobs/notices';
import type { JobRecord } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import type { Catalog } from '../operations/catalog';
import type { RateLimit } from '../operations/operation';
import { endingOf } from '../operations/stored-outcomes';
import { routeOfId } from '../routing/ids';
import type { LaneMap, Route } from '../routing/lanes';
import type { Claim, Entry, EntryClaim, LaneJob, Renewal, Want } from '../scheduling/ports';

/**
 * A start counts against a rate limit for a little longer than `perMs`. Calls take unequal times to reach
 * the callee, which could otherwise see too many of them within one period.
 */
const RATE_MARGIN = { share: 0.02, ms: 10 };

type Stop = Pick<JobRecord, 'status' | 'outcome'>;

/** A row that `keylane.claim` gives. */
interface Claimed {
  wanted: string;
  entry: number;
  was: Entry['state'];
  tries: number;
  lapses: number;
  error: string | null;
  stop_with: Stop | null;
  waited_ms: number | null;
  sequence: number | null;
  known: Entry['known'] | null;
  must_not_run: string[] | null;
  after: number[] | null;
  body: string;
}

export function periodOf({ perMs }: RateLimit): number {
  return perMs * (1 + RATE_MARGIN.share) + RATE_MARGIN.ms;
}

/** Adds to a want what `keylane.claim` must know of its operation, such as its version and its limits. */
function described(operations: Catalog, want: Want): object {
  const terms = operations.taskOf(want);
  const { rateLimit, groupConcurrency, latestOnly } = terms ?? {};
  return {
    ...want,
    version: operations.versionOf(operationOfEntry(want.type))?.id ?? '',
    isTask: terms !== undefined,
    isLimited: Boolean(rateLimit ?? groupConcurrency),
    groupConcurrency,
    latestOnly,
    ...(rateLimit && {
      [rateLimit.perGroup ? 'groupRate' : 'typeRate']: rateLimit.count,
      perMs: periodOf(rateLimit),
    }),
  };
}

function entryOf(row: Claimed, lanes?: LaneMap): Entry {
  const jobs = JSON.parse(`[${row.body.replaceAll('\n', ',')}]`) as LaneJob[];
  const lane = lanes?.of(routeOfId((jobs[0] as LaneJob).id) as Route)?.name ?? '';
  for (const job of jobs) job.lane = lane;
  return {
    position: row.entry,
    state: row.was,
    after: row.after ?? undefined,
    jobs,
    tries: row.tries,
    lapses: row.lapses,
    error: row.error ?? undefined,
    waitedMs: row.waited_ms ?? undefined,
    stopWith: row.stop_with ? endingOf(row.stop_with) : undefined,
    sequence: row.sequence ?? undefined,
    known: row.known ?? undefined,
    mustNotRun: row.must_not_run ?? undefined,
  };
}

export async function claimEntries(
  { db, settings, presence, operations }: EngineParts,
  token: string,
  wants: Want[],
  suspects: number,
): Promise<Claim> {
  const byType = Object.fromEntries(wants.map((want) => [want.type, described(operations, want)]));
  const rows = await Connection.using(db, (sql) =>
    query<Claimed>(sql, 'select * from keylane.claim(?, ?, ?, ?, ?)', [
      presence.binding.queues ?? null,
      JSON.stringify(byType),
      token,
      settings.leaseMs,
      suspects,
    ]),
  );
  const { cursors, askAgainInMs } = JSON.parse((rows.pop() as Claimed).body) as Claim;
  const entries = new Map<string, Entry[]>();
  for (const row of rows) {
    const entry = entryOf(row, presence.lanes);
    if (!entries.get(row.wanted)?.push(entry)) entries.set(row.wanted, [entry]);
  }
  return { token, entries, cursors, askAgainInMs: askAgainInMs ?? undefined };
}

/**
 * Undoes a claim that PostgreSQL may have granted, but whose reply never came. None of its jobs has run. So
 * if the claim has lapsed meanwhile, that lapse is taken back too.
 */
export async function disclaim({ db }: EngineParts, token: string): Promise<void> {
  await query(
    db,
    `update keylane.waiting set state = 'ready', claim = null, until = null,
       lapses = greatest(lapses - (state = 'ready')::integer, 0)
     where position = any(array(select position from keylane.waiting
       where state in ('ready', 'claimed') and claim = ? for update skip locked))`,
    [token],
  );
}

export async function renewClaims(
  { db, settings }: EngineParts,
  claims: EntryClaim[],
): Promise<Renewal[]> {
  const [row] = await query<{ held: (Omit<Renewal, 'stopWith'> & { stopWith: Stop | null })[] }>(
    db,
    'select keylane.renew(?, ?, ?) as held',
    [claims.map(({ position }) => position), claims.map(({ token }) => token), settings.leaseMs],
  );
  return (row?.held ?? []).map(({ stopWith, ...rest }) => ({
    ...rest,
    stopWith: stopWith ? endingOf(stopWith) : undefined,
  }));
}

/**
 * Restarts the rate limit's period for the tasks of this claim. They were counted at the time of the claim,
 * but they started a little later, and the period must count from their real start.
 */
export async function noteStarts({ db, operations }: EngineParts, token: string): Promise<void> {
  const periods = operations.names.flatMap((type) => {
    const limit = operations.taskOf({ type })?.rateLimit;
    return limit ? [[type, periodOf(limit)]] : [];
  });
  await query(
    db,
    `update keylane.task_starts
     set until = clock_timestamp() + (?::jsonb->type)::float8 * interval '1 millisecond' where claim = ?`,
    [JSON.stringify(Object.fromEntries(periods)), token],
  );
}
