import type { Intake } from '../../../shared/engine/intake/intake';
import type { JobView } from '../../../shared/engine/jobs/job';
import type { JobRecord } from '../../../shared/engine/jobs/records';
import { findRecords, viewOf } from '../../../shared/engine/jobs/records';
import type { Catalog } from '../../../shared/engine/operations/catalog';
import type { Operation } from '../../../shared/engine/operations/operation';
import type { Submission } from '../../../shared/engine/operations/submission';
import { submissionOf } from '../../../shared/engine/operations/submission';
import { idempotencyDigest } from '../../../shared/engine/routing/ids';
import type { Database } from '../../../shared/platform/postgres/connect';

/** Never the caller's key: two admins with a key each must still make one new job. */
function idempotencyKeyOf({ id }: JobRecord): string {
  return `resubmit ${id}`;
}

export function resubmissionOf(failed: JobRecord, operation: Operation): Submission {
  const submission = submissionOf(operation, failed.input, {
    idempotencyKey: idempotencyKeyOf(failed),
    version: failed.version ?? undefined,
  });
  // What was in time then is in time now.
  submission.request.acceptedAt = Date.parse(failed.accepted_at);
  return { ...submission, urgent: true };
}

/** The id that a resubmission has, or would have. */
function expectedId(failed: JobRecord, operations: Catalog): string | undefined {
  const operation = operations.get(failed.type);
  if (!operation || failed.input == null) return undefined;
  try {
    return resubmissionOf(failed, operation).request.id;
  } catch {
    // The operation has changed and cannot take this input, so no resubmission is queued.
    return undefined;
  }
}

/** For each failed job, the job that it was submitted again as, if it was. */
export async function findResubmissions(
  { db, intake, operations }: { db: Database; intake: Intake; operations: Catalog },
  failed: JobRecord[],
): Promise<(JobView | undefined)[]> {
  const digests = failed.map((each) => idempotencyDigest(idempotencyKeyOf(each)));
  const decided = await findRecords(db, 'idempotency', digests);
  return Promise.all(
    failed.map(async (each, index) => {
      if (decided[index]) return viewOf(decided[index]);
      const id = expectedId(each, operations);
      return id === undefined ? undefined : intake.read(id);
    }),
  );
}
