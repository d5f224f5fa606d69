import type { Statement } from '../../platform/postgres/connect';
import type { QueuedRequest, Unsuccessful } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { isoTime } from '../jobs/times';
import type { EngineParts } from '../membership/parts';
import { jobOf } from '../operations/job-of';
import type { DecidedJob, JobEnding } from '../operations/operation';
import { CANCELLED, reject, SUPERSEDED } from '../operations/outcome';
import { endingOf, outcomeOf } from '../operations/stored-outcomes';
import { idInLaneOf, isBackground, isSameRequest } from '../routing/ids';
import { defaultFamily } from '../routing/lanes';
import { parkWithoutLane } from '../waiting/enqueue';

/** The end of one job, as it is to be recorded. */
export interface Decision extends DecidedJob {
  request: QueuedRequest;
  /** An earlier job has the same idempotency key, so this job is recorded without the key. */
  isRepeat?: boolean;
  /** The job was cancelled, was failed by an admin, or has expired. */
  withdrawn?: boolean;
  /** The job was withdrawn while still in its lane, so `request` has only what the job's note says. */
  incomplete?: boolean;
}

/** The ending of a request whose idempotency key an earlier job has used. */
export function endingOfRepeat(request: QueuedRequest, earlier: JobRecord): JobEnding {
  const isSame = isSameRequest(request, earlier);
  // No caller waits for a follow-up, so nobody would see a refusal. The job fails instead, which an admin
  // does see.
  if (request.followUp && !isSame)
    return {
      status: 'failed',
      error: `Its idempotencyKey was used for another request, the job ${earlier.id}`,
    };
  // A failure is never copied. An admin could resubmit both the copy and the original, and the work would
  // then be done twice.
  return earlier.status === 'failed' || !isSame
    ? reject('idempotency_key_reused')
    : endingOf(earlier);
}

/**
 * Whether features and `onFailure` are told of this ending. A repeat has changed nothing, so they are told
 * of a repeat only if it failed.
 */
function isNews({ isRepeat, ending }: Decision): boolean {
  return !isRepeat || ending.status === 'failed';
}

/**
 * An `onFailure` may answer every cancel by enqueueing the job again. Neither an admin nor an erasure could
 * then end it, so a chain gets this many answers to a cancel and no more.
 */
const MAX_CANCELS_ANSWERED = 3;

function isCancel(ending: JobEnding): boolean {
  return ending.status === 'rejected' && ending.reason === CANCELLED.reason;
}

function needsNotice({ operations }: EngineParts, decision: Decision): boolean {
  const { request, ending } = decision;
  if (ending.status === 'succeeded' || ending === SUPERSEDED) return false;
  if (decision.incomplete || !isNews(decision)) return false;
  if (isCancel(ending) && (request.cancels ?? 0) >= MAX_CANCELS_ANSWERED) return false;
  return request.onFailure ?? operations.get(request.type)?.onFailure !== undefined;
}

/**
 * Makes the notice that has a worker call the job's `onFailure`. The notice is parked in the transaction
 * that records the job, so each job gets at most one. It has no keys, so it is ready at once.
 */
function noticeOf({ request, ending }: Decision): QueuedRequest {
  const { id, type, input, keys, acceptedAt, version, asSent, traceparent, tracestate } = request;
  const { followUp, cancels = 0 } = request;
  return {
    ...{ type, input, acceptedAt, version, asSent, traceparent, tracestate },
    // An erasure cancels a chain that has grown long. The refund that follows starts a new chain, so that it
    // is not cancelled too.
    ...(isCancel(ending) ? { cancels: cancels + 1 } : { followUp, cancels }),
    id: idInLaneOf(id),
    keys: [],
    notice: {
      jobId: id,
      keys,
      ending: { status: ending.status, ...outcomeOf(ending) } as Unsuccessful,
    },
  };
}

/**
 * Whether the job gets a row in `keylane.jobs`. A background task gets one only if it fails, because many
 * of these tasks end each second and nobody asks for their outcomes.
 */
export function leavesRecord({ request, ending }: Decision): boolean {
  return ending.status === 'failed' || !isBackground(request.id);
}

export function recordOf(parts: EngineParts, decision: Decision): JobRecord {
  const { request, job, ending, finishedAt, isRepeat, withdrawn } = decision;
  const { id, type, keys, acceptedAt } = request;
  const failed = ending.status === 'failed' ? request : undefined;
  return {
    id,
    sequence: job.sequence,
    accepted_at: isoTime(acceptedAt),
    finished_at: isoTime(finishedAt),
    idempotency: isRepeat ? undefined : request.idempotency,
    type,
    key: keys[0] ?? '',
    keys: keys.length > 1 ? keys : undefined,
    status: ending.status,
    outcome: outcomeOf(ending),
    input: failed?.input,
    version: failed?.version,
    as_sent: failed?.asSent,
    meaning: request.meaning,
    tenant: request.group,
    withdrawn: withdrawn || undefined,
    incomplete: decision.incomplete || undefined,
    compensated: needsNotice(parts, decision) || undefined,
  };
}

function noticesFor(parts: EngineParts, decisions: Decision[]): Statement[] {
  return parkWithoutLane(
    defaultFamily,
    decisions.filter((each) => needsNotice(parts, each)).map(noticeOf),
  );
}

/** What commits with the records of these jobs: the features' own writes, and notices of failure. */
export function consequencesOf(parts: EngineParts, decisions: Decision[]): Statement[] {
  const news = decisions.filter(isNews);
  return news.length > 0 ? [...parts.recordBatch(news), ...noticesFor(parts, news)] : [];
}

/** Makes the decision for a job that ends outside a batch, such as a task or a cancelled job. */
export function decisionOn(request: QueuedRequest, ending: JobEnding, sequence: number): Decision {
  const finishedAt = new Date();
  return {
    request,
    job: jobOf(request, false, sequence, finishedAt),
    ending,
    finishedAt,
    actor: request.actor,
  };
}

/**
 * Completes the record of a job that was withdrawn in its lane. That record was made from the job's note,
 * which has no input. Now that the lane's owner has the whole request, the missing fields are filled in,
 * and the job gets its notice if it needs one.
 */
export function completeRecord(
  parts: EngineParts,
  request: QueuedRequest,
  record?: JobRecord,
): Statement[] {
  if (!record?.incomplete) return [];
  const decision = decisionOn(request, endingOf(record), record.sequence);
  const values = [JSON.stringify(recordOf(parts, decision))];
  return [{ sql: 'select keylane.complete_record(?)', values }, ...noticesFor(parts, [decision])];
}

/**
 * Clears the flag `compensated` of jobs whose `onFailure` has enqueued nothing. Such a job has had no refund
 * or the like, so an admin may resubmit it without `force`.
 */
export function clearCompensated(jobIds: string[]): Statement[] {
  const sql = 'update keylane.jobs set compensated = null where id = any(?::uuid[])';
  return jobIds.length > 0 ? [{ sql, values: [jobIds] }] : [];
}
