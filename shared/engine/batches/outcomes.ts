import { toJson } from '../../platform/input/json';
import type { Statement } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { isoTime } from '../jobs/times';
import type { AnyOutcome, DecidedJob, JobEnding } from '../operations/operation';
import type { JobEvent } from '../operations/outcome';
import { reject, succeed } from '../operations/outcome';
import { isSameRequest } from '../routing/ids';

const MAX_OUTCOME_CHARS = 1024 * 1024;
/** A refusal's details stand beside these on the job. */
const JOB_FIELDS = new Set(
  'id type key keys status sequence result reason error ahead acceptedAt finishedAt'.split(' '),
);

/** A copy, since it may share objects with the state, which later jobs of the batch change. */
function copied<T>(value: T): T {
  return JSON.parse(toJson(value)) as T;
}

function copiedEvent(event: JobEvent): JobEvent {
  try {
    return copied(event);
  } catch {
    // It is stored without its data, with the reason.
    return event;
  }
}

/** A user's outcome as it will be stored. Throws if it cannot be. */
export function ownOutcome(outcome: AnyOutcome | undefined, name: string): AnyOutcome {
  const wellFormed =
    outcome?.status === 'succeeded' ||
    (outcome?.status === 'rejected' && typeof outcome.reason === 'string');
  if (!wellFormed) {
    // An async decide: its rejection would otherwise end the process.
    void Promise.resolve(outcome).catch(() => undefined);
    throw new TypeError(`${name} must return succeed(…) or reject(…), and decide cannot be async`);
  }
  const { events, ...stated } = outcome;
  if (events && !(Array.isArray(events) && events.every(Boolean))) {
    throw new TypeError(`The events of ${name} must be a list of { type, data }`);
  }
  const json = toJson(stated);
  if (json.length > MAX_OUTCOME_CHARS) {
    throw new RangeError(`The outcome of ${name} is longer than ${MAX_OUTCOME_CHARS} characters`);
  }
  const details = outcome.status === 'rejected' ? outcome.details : undefined;
  const clash = Object.keys(details ?? {}).find((field) => JOB_FIELDS.has(field));
  if (clash) throw new TypeError(`A refusal of ${name} cannot have a detail named ${clash}`);
  return { ...(JSON.parse(json) as AnyOutcome), events: events?.map(copiedEvent) };
}

/** What a task returned, as it will be stored. Nothing is a success. */
export function taskOutcome(returned: AnyOutcome | void, name: string): AnyOutcome {
  return returned == null ? succeed() : ownOutcome(returned, name);
}

/** The ending of a request whose Idempotency-Key an earlier job has used. */
export function endingOfRepeat(request: QueuedRequest, earlier: JobRecord): JobEnding {
  const { result, reason, ...details } = earlier.outcome;
  // A copy of a failure could be resubmitted beside the original.
  if (earlier.status === 'failed' || !isSameRequest(request, earlier))
    return reject('idempotency_key_reused');
  return earlier.status === 'succeeded'
    ? succeed(result as object)
    : reject(String(reason), details);
}

export const EXPIRED: JobEnding = reject('job_expired');

function statementOf(ending: JobEnding): JobRecord['outcome'] {
  if (ending.status === 'succeeded') return { result: ending.result };
  if (ending.status === 'rejected') return { reason: ending.reason, ...ending.details };
  return { error: ending.error };
}

/** A job that was cancelled in its lane was recorded from its note, which lacks its Idempotency-Key. */
export function completeRecord(request: QueuedRequest, record?: JobRecord): Statement[] {
  const { id, idempotency, meaning = null } = request;
  if (!record?.withdrawn || record.idempotency || !idempotency) return [];
  const sql = `update keylane.jobs set idempotency = ?, meaning = ?
    where id = ? and not exists (select from keylane.jobs where idempotency = ?)`;
  return [{ sql, values: [idempotency, meaning, id, idempotency] }];
}

export function recordOf(
  request: QueuedRequest,
  { job, ending }: DecidedJob,
  idempotency?: string,
): JobRecord {
  const { id, type, keys, input, acceptedAt } = request;
  return {
    id,
    sequence: job.sequence,
    accepted_at: isoTime(acceptedAt),
    finished_at: isoTime(job.decidedAt),
    idempotency,
    type,
    key: keys[0] as string,
    keys: keys.length > 1 ? keys : undefined,
    status: ending.status,
    outcome: statementOf(ending),
    input: ending.status === 'failed' ? input : undefined,
    version: ending.status === 'failed' ? request.version : undefined,
    meaning: request.meaning,
    withdrawn: ending === EXPIRED || undefined,
  };
}
