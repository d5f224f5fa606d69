import type { ClientBase } from 'pg';
import { Problem, unavailable } from '../../platform/input/problem';
import { Gatherer } from '../../platform/pacing/gatherer';
import { withDeadline } from '../../platform/pacing/waits';
import type { Transaction } from '../../platform/postgres/connect';
import { query, queryForUser } from '../../platform/postgres/connect';
import type { QueuedJob, QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { EngineParts } from '../membership/parts';
import type { Submission } from '../operations/submission';
import { idempotencyKeyReused } from '../operations/submission';
import { isSameRequest } from '../routing/ids';
import { timerOf } from '../waiting/enqueue';

/** This limit is compared with PostgreSQL's estimate of the rows, since counting them would be slow. */
const MAX_TIMERS = 100_000_000;
const MAX_CHARS_PER_WRITE = 1024 * 1024;
/** Requests that may wait in this process for their write. */
const MAX_UNWRITTEN = 100_000;
const DATABASE_DEADLINE_MS = 4000;

/** A transaction that the caller has opened, with knex or on a pg client. */
export type CallerTransaction = Transaction | ClientBase;

interface Timer {
  runAt: string | number;
  request: QueuedRequest;
}

function full(): Problem {
  return new Problem(429, 'backlog_full', 'Too many jobs are scheduled.', { retryAfterSeconds: 1 });
}

/** Refuses a pool. Through a pool, the job would be stored even if the caller's transaction rolled back. */
export function assertTransaction(trx: unknown): void {
  const { isTransaction, query, escapeLiteral } = Object(trx) as Record<string, unknown>;
  if (!isTransaction && !(query && escapeLiteral))
    throw new TypeError('trx must be a knex transaction or a pg client, and not a pool');
}

/**
 * Gives each submission's timer: the one just added, or an earlier one with the same idempotency key.
 * `keyed` is the reply of `keylane.accept_timers`, which is null if there are too many timers.
 */
function timersOf(submissions: Submission[], keyed: string | null): Timer[] {
  if (keyed === null) throw full();
  const byKey = new Map((JSON.parse(keyed) as Timer[]).map((t) => [t.request.idempotency, t]));
  return submissions.map(
    ({ request, runAt = 0 }) =>
      byKey.get(request.idempotency) ?? { request, runAt: Math.max(runAt, request.acceptedAt) },
  );
}

function rowsOf(submissions: Submission[]): string {
  return JSON.stringify(
    submissions.map((each) => ({ ...timerOf(each), idempotency: each.request.idempotency })),
  );
}

function viewOf({ request, runAt }: Timer, submission: Submission): QueuedJob {
  if (!isSameRequest(request, submission.request)) throw idempotencyKeyReused();
  const { id, type, keys, acceptedAt, expiresAt, group } = request;
  return {
    ...{ id, type, key: keys[0] as string, status: 'queued', ahead: 0 },
    acceptedAt: isoTime(acceptedAt),
    ...(group !== undefined && { group }),
    runAt: new Date(runAt).toISOString(),
    ...(expiresAt !== undefined && { expiresAt: isoTime(expiresAt) }),
  };
}

/** Stores callers' jobs as timers. Jobs that arrive together share one write. */
export class TimerIntake {
  private readonly gatherer = new Gatherer<Submission, Timer>((all) => this.write(all), {
    maxWeight: MAX_CHARS_PER_WRITE,
    weigh: ({ size }) => size,
  });

  constructor(private readonly parts: EngineParts) {}

  /** Resolves once the timer has committed. Jobs with the same `runAt` keep the order of the calls. */
  async add(submission: Submission): Promise<QueuedJob> {
    if (this.gatherer.size >= MAX_UNWRITTEN) throw full();
    return viewOf(await this.gatherer.add(submission), submission);
  }

  /** The job exists if and only if `trx` commits. */
  async addWithin(trx: CallerTransaction, submission: Submission): Promise<QueuedJob> {
    const { deployment } = await this.parts.presence.untilKnown();
    const values = [rowsOf([submission]), deployment, MAX_TIMERS];
    type Row = { keyed: string | null };
    const [row] =
      typeof trx === 'function'
        ? await queryForUser<Row>(trx, 'select keylane.accept_timers(?, ?, ?) as keyed', values)
        : (await trx.query<Row>('select keylane.accept_timers($1, $2, $3) as keyed', values)).rows;
    return viewOf(timersOf([submission], (row as Row).keyed)[0] as Timer, submission);
  }

  private async write(submissions: Submission[]): Promise<Timer[]> {
    const { db, presence } = this.parts;
    const { deployment } = await presence.untilKnown();
    if (presence.fault) throw unavailable(presence.fault.message);
    const writing = query<{ keyed: string | null }>(
      db,
      'select keylane.accept_timers(?, ?, ?) as keyed from keylane.begin_durably(?)',
      [rowsOf(submissions), deployment, MAX_TIMERS, presence.binding.queues ?? null],
    );
    const [row] = await withDeadline(writing, DATABASE_DEADLINE_MS, 'PostgreSQL').catch((error) => {
      throw unavailable('A job with a runAt needs PostgreSQL, which is unavailable.', error);
    });
    return timersOf(submissions, row?.keyed ?? null);
  }
}
