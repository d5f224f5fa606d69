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
  /** The settled job that used the key. */
  earlier?: JobRecord;
  /** Whether this very request is in the waiting table. */
  isParked?: boolean;
}

/** The waiting table is read first, so that a job which is settled meanwhile is not missed. */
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

/** Whether the job is that of an earlier request. Such a job was accepted at another time than this one. */
export function isRepeatOf({ request, isTwin }: Submission, job: JobView): boolean {
  if (request.idempotency === undefined) return false;
  return isTwin === true || job.acceptedAt !== isoTime(request.acceptedAt);
}

/** Finds the copies of a request that come in the same millisecond, which their times cannot tell apart. */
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
