import type { ClientBase } from 'pg';
import { Problem, unavailable } from '../../platform/input/problem';
import { Gatherer } from '../../platform/pacing/gatherer';
import { withDeadline } from '../../platform/pacing/waits';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { query, queryForUser } from '../../platform/postgres/connect';
import type { QueuedJob, QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { Presence } from '../membership/presence';
import type { Submission } from '../operations/submission';
import { idempotencyKeyReused } from '../operations/submission';
import { isSameRequest } from '../routing/ids';
import { timerOf } from '../waiting/enqueue';

/** By PostgreSQL's estimate, since counting them would take long. */
const MAX_TIMERS = 100_000_000;
const MAX_CHARS_PER_WRITE = 1024 * 1024;
/** Requests that may wait in this process for their write. */
const MAX_UNWRITTEN = 100_000;
const DATABASE_DEADLINE_MS = 4000;

/** The caller's own. */
export type CallerTransaction = Transaction | ClientBase;

interface Timer {
  runAt: string | number;
  request: QueuedRequest;
}

function full(): Problem {
  return new Problem(429, 'backlog_full', 'Too many jobs are scheduled.', { retryAfterSeconds: 1 });
}

/** With a pool, the job would exist whatever became of the caller's transaction. */
export function assertTransaction(trx: unknown): void {
  const { isTransaction, query, escapeLiteral } = Object(trx) as Record<string, unknown>;
  if (!isTransaction && !(query && escapeLiteral))
    throw new TypeError('trx must be a knex transaction or a pg client, and not a pool');
}

/** For each submission its timer: the one just added, or the earlier one that has its key. */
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

/** Accepts callers' jobs into the table of timers. Those that arrive together share one write. */
export class TimerIntake {
  private readonly gatherer = new Gatherer<Submission, Timer>((all) => this.write(all), {
    maxWeight: MAX_CHARS_PER_WRITE,
    weigh: ({ size }) => size,
  });

  constructor(private readonly parts: { db: Database; presence: Presence }) {}

  /** Resolves once PostgreSQL will keep it. Jobs for one time keep the order of calling. */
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
