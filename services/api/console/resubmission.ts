import { found } from '../../../shared/engine/endpoints/endpoint';
import type { Intake } from '../../../shared/engine/intake/intake';
import type { JobView } from '../../../shared/engine/jobs/job';
import type { JobRecord } from '../../../shared/engine/jobs/records';
import { findRecords, viewOf } from '../../../shared/engine/jobs/records';
import { parseAgain } from '../../../shared/engine/operations/adapt';
import type { Catalog } from '../../../shared/engine/operations/catalog';
import { familyOf } from '../../../shared/engine/operations/operation';
import type { Submission } from '../../../shared/engine/operations/submission';
import { submissionOf } from '../../../shared/engine/operations/submission';
import { idempotencyDigest, isBackground } from '../../../shared/engine/routing/ids';
import { Problem } from '../../../shared/platform/input/problem';
import type { Database } from '../../../shared/platform/postgres/connect';

/** Never the caller's key: two admins with a key each must still make one new job. */
function idempotencyKeyOf({ id }: JobRecord): string {
  return `resubmit ${id}`;
}

async function resubmissionOf(failed: JobRecord, operations: Catalog): Promise<Submission> {
  const operation = operations.find(failed.type);
  const stored = {
    input: failed.input,
    version: failed.version ?? undefined,
    asSent: failed.as_sent ?? undefined,
  };
  // The schema may have changed since the job failed, and `keys` and `group` need today's form of the input.
  const schema = operations.versionOf(failed.type);
  const isCurrent = !schema || operations.knows({ type: failed.type, ...stored });
  const current = isCurrent ? stored : ((await parseAgain(operation, schema, stored)) ?? stored);
  const submission = submissionOf(operation, current.input, {
    idempotencyKey: idempotencyKeyOf(failed),
    cleaned: failed.input,
  });
  // What was in time then is in time now.
  const request = { ...submission.request, ...current, acceptedAt: Date.parse(failed.accepted_at) };
  return { ...submission, request, urgent: true };
}

/** Throws the reason why this job cannot be submitted again, if there is one. */
export async function checkResubmission(
  failed: JobRecord,
  operations: Catalog,
  force: boolean,
): Promise<Submission> {
  if (failed.status !== 'failed')
    throw new Problem(409, 'not_failed', 'Only a failed job can be submitted again.');
  if (failed.incomplete)
    throw new Problem(
      409,
      'still_in_lane',
      'Its request is still in its lane. Try again when a worker has passed it.',
    );
  if (failed.input == null) throw new Problem(409, 'erased', 'The request has been erased.');
  const operation = found(operations.get(failed.type), `operation as ${failed.type} here`);
  if (familyOf(operation).laneless)
    throw new Problem(409, 'background_job', 'A background job is not submitted again.');
  if (failed.compensated && !force) {
    const detail =
      'Its onFailure has enqueued jobs, such as a refund, or is about to. Running it again would not undo them. ' +
      'Submit a new request, or send "force": true.';
    throw new Problem(409, 'compensated', detail);
  }
  return resubmissionOf(failed, operations);
}

/** The id that a resubmission has, or would have. */
async function expectedId(failed: JobRecord, operations: Catalog): Promise<string | undefined> {
  if (failed.input == null || isBackground(failed.id)) return undefined;
  try {
    return (await resubmissionOf(failed, operations)).request.id;
  } catch {
    // The operation has changed and cannot take this input, so no resubmission is queued.
    return undefined;
  }
}

/** While Redis is down, a resubmission in its lane is not seen. A second one would be a repeat of it. */
function unlessUnavailable(error: unknown): undefined {
  if (error instanceof Problem && error.status === 503) return undefined;
  throw error;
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
      const id = await expectedId(each, operations);
      return id === undefined ? undefined : intake.read(id).catch(unlessUnavailable);
    }),
  );
}
