import type { Statement } from '../../platform/postgres/connect';
import type { Connection } from '../../platform/postgres/connection';
import { databaseErrorKind } from '../../platform/postgres/errors';
import { BEGIN, inTransaction } from '../../platform/postgres/transaction';
import type { FinalJob, JobView, QueuedRequest } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { findRecords, insertRecords, viewOf } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import type { JobEnding } from '../operations/operation';
import { CANCELLED } from '../operations/outcome';
import { outcomeOf } from '../operations/stored-outcomes';
import { routeOfId } from '../routing/ids';
import type { Route } from '../routing/lanes';
import { stripesOf } from '../routing/lanes';
import { announce, logEnding } from './announce';
import type { Decision } from './decisions';
import { clearCompensated, consequencesOf, decisionOn, leavesRecord, recordOf } from './decisions';

/**
 * A withdrawal loses a race only to a batch that has committed. The next try sees what that batch wrote, so
 * a second try is nearly always enough.
 */
const MAX_TRIES = 3;

/** What a job's note says. Nothing more is known of a job that is still in its lane. */
export type Noted = Pick<QueuedRequest, 'type' | 'keys' | 'acceptedAt'>;

export interface Withdrawal {
  /** Gives the job's ending. If the job is stuck, `stuckOn` is the reason. */
  endingOf: (stuckOn?: string) => JobEnding;
  /** Needed to withdraw a job that is in a lane. Without it, only scheduled and parked jobs are found. */
  noted?: Noted;
  /** True if a caller asks. A caller cannot withdraw a job whose operation has `cancellable: false`. */
  byCaller?: boolean;
  /** True also removes a job that is decided, but stays parked because its `afterCommit` keeps failing. */
  givesUp?: boolean;
}

/** Where `begin_withdrawal` found a job. */
interface Found {
  id: string;
  /** The position of the job's entry in the waiting table. Null unless the job is parked. */
  position: number | null;
  error: string | null;
  running: boolean | null;
  /** Null unless the job is scheduled or parked. */
  request: QueuedRequest | null;
  record: JobRecord | null;
  sequence: number;
}

// Puts off the expiry of jobs that cannot leave the waiting table yet, such as running tasks. Otherwise the
// sweep for expired jobs would find the same jobs again at every step.
const LOOK_LATER = `update keylane.waiting_jobs set expires_at = now() + interval '5 seconds'
  where id = any(?::uuid[]) and expires_at <= now()`;

function planFor(
  found: Found[],
  { endingOf, noted, byCaller, givesUp }: Withdrawal,
): { decisions: Decision[]; writes: Statement[] } {
  const decisions: Decision[] = [];
  const writes: Statement[] = [];
  const leaving: Found[] = [];
  for (const each of found) {
    const { id, position, running, record, sequence } = each;
    const request = each.request ?? (noted && { ...noted, id, input: undefined });
    const ending = endingOf(each.error ?? undefined);
    if (!request || (byCaller && request.internal)) continue;
    if (record || request.notice) {
      if (givesUp || (record?.withdrawn && !running)) leaving.push(each);
    } else if (running && request.task) {
      const values = [
        JSON.stringify({ status: ending.status, outcome: outcomeOf(ending) }),
        position,
      ];
      writes.push({
        sql: 'update keylane.waiting set stop_with = coalesce(stop_with, ?) where position = ?',
        values,
      });
    } else {
      decisions.push({
        ...decisionOn(request, ending, sequence),
        withdrawn: true,
        incomplete: !each.request,
      });
      // A running job stays in the waiting table for now. Its transaction cannot commit once this record
      // exists, but the next job on its key must wait until that transaction has rolled back.
      if (!running) leaving.push(each);
    }
  }
  const ids = leaving.map(({ id }) => id);
  writes.push(
    {
      sql: 'select keylane.leave(?, ?)',
      values: [leaving.flatMap(({ position }) => position ?? []), ids],
    },
    { sql: 'delete from keylane.timers where id = any(?::uuid[])', values: [ids] },
    ...clearCompensated(leaving.flatMap(({ request }) => request?.notice?.jobId ?? [])),
    { sql: LOOK_LATER, values: [found.map(({ id }) => id)] },
  );
  return { decisions, writes };
}

async function write(
  parts: EngineParts,
  connection: Connection,
  ids: string[],
  withdrawal: Withdrawal,
): Promise<JobRecord[]> {
  const { presence } = parts;
  const family = presence.lanes?.of(routeOfId(ids[0] as string) as Route)?.family;
  // A job that may be in a lane is withdrawn under its key's lock. Otherwise a batch could park the job at
  // the same moment, or could decide it too and then have to start again.
  const stripes = family && withdrawal.noted ? stripesOf(family, withdrawal.noted.keys) : [];
  const values = [presence.binding.queues ?? null, stripes, ids];
  const [, begun] = await connection.sendAll([
    BEGIN,
    { sql: 'select keylane.begin_withdrawal(?, ?, ?) as found', values },
  ]);
  const { decisions, writes } = planFor(begun?.rows[0]?.found as Found[], withdrawal);

  const keys = decisions.flatMap(({ request }) => request.idempotency ?? []);
  const earlier = keys.length > 0 ? await findRecords(connection, 'idempotency', keys) : [];
  const usedKeys = new Set(earlier.map((record) => record?.idempotency));
  for (const { request } of decisions) {
    if (usedKeys.has(request.idempotency)) request.idempotency = undefined;
    usedKeys.add(request.idempotency);
  }
  const records = decisions.filter(leavesRecord).map((decision) => recordOf(parts, decision));
  await connection.sendAll([
    ...writes,
    ...insertRecords(records),
    ...consequencesOf(parts, decisions),
    'COMMIT',
  ]);
  return records;
}

/**
 * Ends jobs ahead of their turn, and gives the jobs that it ended. If a batch decides one of the jobs at
 * the same moment, the primary key of `keylane.jobs` lets only one of the two endings commit. A task that
 * is running is not ended here, but is told to stop.
 */
export async function withdraw(
  parts: EngineParts,
  ids: string[],
  withdrawal: Withdrawal,
): Promise<FinalJob[]> {
  await parts.presence.untilKnown();
  for (let tries = 1; ; tries += 1) {
    try {
      const records = await inTransaction(parts.db, (connection) =>
        write(parts, connection, ids, withdrawal),
      );
      const jobs = records.map(viewOf);
      for (const job of jobs) logEnding(parts, job);
      parts.activity.emit('withdrawn', jobs);
      parts.activity.emit('ready');
      announce(parts, jobs);
      return jobs;
    } catch (error) {
      if (tries === MAX_TRIES || databaseErrorKind(error) !== 'race') throw error;
    }
  }
}

export const cancelling: Withdrawal = { endingOf: () => CANCELLED };

export const failingByHand: Withdrawal = {
  givesUp: true,
  endingOf: (stuckOn) => ({
    status: 'failed',
    error: `Failed by an administrator${stuckOn ? `; it was waiting because of: ${stuckOn}` : ''}`,
  }),
};

export function notedOf({ type, key, acceptedAt }: JobView): Noted {
  return { type, keys: [key], acceptedAt: Date.parse(acceptedAt) };
}
