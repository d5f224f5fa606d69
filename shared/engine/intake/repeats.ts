import type { Sql } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { JobView } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { findRecords } from '../jobs/records';
import { isoTime } from '../jobs/times';
import type { Submission } from '../operations/submission';

/** A request that has an idempotency key. */
export interface Keyed {
  id: string;
  idempotency: string;
}

export interface KeyUse {
  /** The settled job that used the idempotency key. */
  earlier?: JobRecord;
  /** Whether this very request is in the waiting table. */
  isParked?: boolean;
}

/**
 * Looks for an earlier use of each request's idempotency key. The waiting table is read before
 * `keylane.jobs`, so a job that is settled between the two reads is found by the second.
 */
export async function findKeyUses(sql: Sql, requests: Keyed[]): Promise<KeyUse[]> {
  const ids = `{${requests.map(({ id }) => id).join()}}`;
  const keys = requests.map(({ idempotency }) => idempotency);
  const [parked, records] = await Promise.all([
    query<{ id: string }>(sql, 'select id from keylane.waiting_jobs where id = any(?::uuid[])', [
      ids,
    ]),
    findRecords(sql, 'idempotency', keys),
  ]);
  const parkedIds = new Set(parked.map(({ id }) => id));
  return requests.map(({ id }, index) => ({
    earlier: records[index],
    isParked: parkedIds.has(id),
  }));
}

/**
 * Whether `job` belongs to an earlier request with the same idempotency key. That shows in its
 * `acceptedAt`, which then differs from this request's. `Twins` covers two requests in the same
 * millisecond.
 */
export function isRepeatOf({ request, isTwin }: Submission, job: JobView): boolean {
  if (request.idempotency === undefined) return false;
  return isTwin === true || job.acceptedAt !== isoTime(request.acceptedAt);
}

/**
 * Finds copies of a request that reach this process in the same millisecond. They have the same
 * `acceptedAt`, so `isRepeatOf` could not otherwise tell that the later copies are repeats.
 */
export class Twins {
  private millisecond = 0;
  private readonly ids = new Set<string>();

  /** Sets `isTwin` on every copy but the first. */
  mark(submission: Submission): Submission {
    const { id, idempotency, acceptedAt } = submission.request;
    if (idempotency === undefined) return submission;
    if (acceptedAt !== this.millisecond) this.ids.clear();
    this.millisecond = acceptedAt;
    if (this.ids.has(id)) submission.isTwin = true;
    this.ids.add(id);
    return submission;
  }
}
