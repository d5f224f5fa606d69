import type { DatabaseError } from 'pg';
import { describeError } from '../../platform/logs/logger';
import type { Database, Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { databaseErrorKind } from '../../platform/postgres/errors';
import { BEGIN, inTransaction } from '../../platform/postgres/transaction';
import type { JobRecord } from '../jobs/records';
import { findRecords, insertRecords } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import { reject } from '../operations/outcome';
import type { Ended, Report } from '../scheduling/ports';
import { enqueueSubmissions, wakeFor } from '../waiting/enqueue';
import type { Decision } from './decisions';
import {
  clearCompensated,
  consequencesOf,
  decisionOn,
  endingOfRepeat,
  leavesRecord,
  recordOf,
} from './decisions';

const CLAIM_IS_LOST = 'KL003';
/**
 * A write loses a race only to a transaction that has committed. The next try sees what that transaction
 * wrote, so a second try is nearly always enough.
 */
const MAX_TRIES = 5;

async function drawSequences(db: Database, count: number): Promise<number[]> {
  if (count === 0) return [];
  const sql = `select to_json(nextval('keylane.decisions')) as drawn from generate_series(1, ?)`;
  return (await query<{ drawn: number }>(db, sql, [count])).map(({ drawn }) => drawn);
}

/**
 * Makes a decision for each job that has no record yet. Existing records are normally read only for
 * repeats, which have no ending of their own. With `afterRace` they are read for every job, because another
 * transaction has recorded one of the ids or idempotency keys since the claim.
 */
async function decisionsOn(
  { db }: EngineParts,
  ended: Ended[],
  afterRace: boolean,
): Promise<Decision[]> {
  const asked = ended.filter(({ ending }) => afterRace || !ending).map(({ job }) => job);
  const keys = asked.flatMap(({ idempotency }) => idempotency ?? []);
  const known =
    asked.length === 0
      ? []
      : [
          ...(await findRecords(
            db,
            'id',
            asked.map(({ id }) => id),
          )),
          ...(await findRecords(db, 'idempotency', keys)),
        ].flatMap((record) => record ?? []);
  const spare = await drawSequences(
    db,
    ended.filter(({ sequence }) => sequence === undefined).length,
  );
  const usedKeys = new Set(known.map(({ idempotency }) => idempotency));
  return ended.flatMap(({ job, ending, withdrawn, sequence }): Decision | [] => {
    if (known.some(({ id }) => id === job.id)) return [];
    const earlier = known.find(({ idempotency }) => idempotency && idempotency === job.idempotency);
    const own =
      ending ?? (earlier ? endingOfRepeat(job, earlier) : reject('idempotency_key_reused'));
    // Another job may have used this job's idempotency key while this job ran. The work has been done all
    // the same, so the job keeps its own ending and is recorded without the key.
    const request =
      ending && job.idempotency && usedKeys.has(job.idempotency)
        ? { ...job, idempotency: undefined }
        : job;
    usedKeys.add(job.idempotency);
    return {
      withdrawn,
      isRepeat: !ending,
      ...decisionOn(request, own, sequence ?? (spare.shift() as number)),
    };
  });
}

function releaseOf({ operations, presence }: EngineParts, reports: Report[]): Statement {
  const releases = reports.flatMap((report) => report.releases);
  // An outcome counts only under its claim, so PostgreSQL checks the claims of the reports that have one.
  const tokens = reports.flatMap(({ releases, ended }) =>
    releases.map(({ claim }) => (ended.length > 0 && claim) || 'null'),
  );
  // A task's entry usually leaves after the task was called. PostgreSQL needs no details of such an entry.
  const details = releases
    .filter(({ leaves, started }) => !(leaves && started))
    .map((release) => ({
      ...release,
      refusedBy: release.refused && (operations.versionOf(release.refused)?.id ?? ''),
    }));
  const lists = [
    releases.map(({ position }) => position),
    tokens,
    reports.flatMap(({ done }) => done),
  ];
  return {
    sql: 'select keylane.release(?, ?, ?, ?, ?) as ready',
    values: [
      presence.binding.queues ?? null,
      ...lists.map((list) => `{${list.join()}}`),
      JSON.stringify(details),
    ],
  };
}

async function write(
  parts: EngineParts,
  reports: Report[],
  afterRace: boolean,
): Promise<JobRecord[]> {
  const ended = reports.flatMap((report) => report.ended);
  const decisions = await decisionsOn(
    parts,
    ended.filter(({ job }) => !job.notice),
    afterRace,
  );
  const records = decisions.filter(leavesRecord).map((decision) => recordOf(parts, decision));
  // A job that was cancelled meanwhile gets no decision here, so its follow-ups must not be stored either.
  const decided = new Set(decisions.map(({ request }) => request.id));
  const standing = ended.filter(({ job }) => job.notice ?? decided.has(job.id));
  const writes = [
    ...insertRecords(records),
    ...consequencesOf(parts, decisions),
    ...enqueueSubmissions(standing.flatMap(({ followUps = [] }) => followUps)),
    ...clearCompensated(
      ended.flatMap(({ job, followUps }) => (followUps?.length ? [] : (job.notice?.jobId ?? []))),
    ),
  ];
  const replies = await inTransaction(parts.db, (connection) =>
    connection.sendAll([BEGIN, releaseOf(parts, reports), ...writes, 'COMMIT']),
  );
  wakeFor(parts.activity, replies);
  return records;
}

/**
 * Strips a report whose claim is lost of its outcomes. What remains only tells PostgreSQL that this worker
 * is alive, so that an excused lapse is not counted against the job.
 */
function withoutOutcome({ releases }: Report): Report {
  return {
    releases: releases.map(({ position, claim, excused, started }) => ({
      position,
      claim,
      excused,
      started,
    })),
    done: [],
    ended: [],
    troubles: [],
  };
}

/**
 * Gives claimed entries back to the waiting table, and stores the outcomes of their tasks in the same
 * transaction. An outcome is dropped if another worker has claimed its entry meanwhile.
 */
export async function releaseEntries(parts: EngineParts, given: Report[]): Promise<JobRecord[]> {
  let reports = given;
  for (let tries = 1, afterRace = false; ; tries += 1) {
    try {
      return await write(parts, reports, afterRace);
    } catch (error) {
      const { code, detail = '' } = error as DatabaseError;
      const kind = databaseErrorKind(error);
      if (kind === 'defect') return releaseApart(parts, reports, error);
      if (tries === MAX_TRIES || (code !== CLAIM_IS_LOST && kind !== 'race')) throw error;
      afterRace ||= kind === 'race';
      const lost = new Set(code === CLAIM_IS_LOST ? (JSON.parse(detail) as number[]) : []);
      reports = reports.map((each) =>
        each.releases.some(({ position }) => lost.has(position)) ? withoutOutcome(each) : each,
      );
    }
  }
}

/**
 * Handles reports of which at least one can never be stored. It halves the list until that report is alone,
 * so that the others are stored. The bad report is logged and dropped, and its claim then lapses.
 */
async function releaseApart(
  parts: EngineParts,
  reports: Report[],
  error: unknown,
): Promise<JobRecord[]> {
  if (reports.length === 1) {
    parts.log.error({ error: describeError(error) }, 'An outcome could not be stored');
    return [];
  }
  const middle = reports.length >> 1;
  const one = await releaseEntries(parts, reports.slice(0, middle));
  const other = await releaseEntries(parts, reports.slice(middle));
  return [...one, ...other];
}
