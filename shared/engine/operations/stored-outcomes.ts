import { toJson } from '../../platform/input/json';
import { describeError } from '../../platform/logs/logger';
import type { JobRecord } from '../jobs/records';
import type { AnyOutcome, JobEnding } from './operation';
import type { JobEvent, RetryLater } from './outcome';
import { reject, succeed } from './outcome';

const MAX_OUTCOME_CHARS = 1024 * 1024;
/**
 * The fields of a job. A refusal's details are shown beside them, so no detail may have one of these names.
 */
const JOB_FIELDS = new Set(
  'id type key keys status sequence result reason error ahead acceptedAt finishedAt'.split(' '),
);

/** Copies a value that may share objects with the ledger's state, which later jobs of the batch change. */
function copied<T>(value: T): T {
  return JSON.parse(toJson(value)) as T;
}

function copiedEvent(event: JobEvent): JobEvent {
  try {
    return copied(event);
  } catch {
    // The event cannot be turned into JSON. It will be stored without its data, and with the reason for
    // that.
    return event;
  }
}

/** PostgreSQL cannot read a NUL or half of a surrogate pair in JSON. Each becomes U+FFFD. */
function storableJson(value: unknown): string {
  return toJson(value).replace(/\\(?:u0000|ud[89a-f][\da-f]{2}|(\\))/g, (escape, backslash) =>
    backslash ? escape : '\ufffd',
  );
}

function assertWellFormed(
  outcome: AnyOutcome | RetryLater | undefined,
  wanted: string,
): asserts outcome is AnyOutcome {
  if (
    outcome?.status === 'succeeded' ||
    (outcome?.status === 'rejected' && typeof outcome.reason === 'string')
  )
    return;
  // If `decide` is async by mistake, the outcome is a promise. Its rejection must not end the process.
  void Promise.resolve(outcome).catch(() => undefined);
  throw new TypeError(wanted);
}

function isListOfEvents(events: unknown): boolean {
  return Array.isArray(events) && events.every(Boolean);
}

/** A user's outcome as it will be stored. Throws if it cannot be. */
export function ownOutcome(outcome: AnyOutcome | undefined, name: string): AnyOutcome {
  assertWellFormed(
    outcome,
    `${name} must return succeed(…) or reject(…), and decide cannot be async`,
  );
  const { events, ...stated } = outcome;
  if (events && !isListOfEvents(events)) {
    throw new TypeError(`The events of ${name} must be a list of { type, data }`);
  }
  const json = storableJson(stated);
  if (json.length > MAX_OUTCOME_CHARS) {
    throw new RangeError(`The outcome of ${name} is longer than ${MAX_OUTCOME_CHARS} characters`);
  }
  const details = outcome.status === 'rejected' ? outcome.details : undefined;
  const clash = Object.keys(details ?? {}).find((field) => JOB_FIELDS.has(field));
  if (clash) throw new TypeError(`A refusal of ${name} cannot have a detail named ${clash}`);
  return { ...(JSON.parse(json) as AnyOutcome), events: events?.map(copiedEvent) };
}

/**
 * Gives what a task returned, as it will be stored. Returning nothing counts as a success. The task's work
 * has been done, so its status is kept even if its result or details cannot be stored. They are then
 * replaced by `notStored`, which says why.
 */
export function taskOutcome(
  returned: AnyOutcome | RetryLater | void,
  name: string,
): AnyOutcome | RetryLater {
  if (returned == null) return succeed();
  if (returned.status === 'deferred' && typeof returned.ms === 'number') return returned;
  assertWellFormed(
    returned,
    `The task ${name} must return succeed(result), reject(reason), retryLater(ms) or nothing`,
  );
  try {
    return ownOutcome(returned, name);
  } catch (error) {
    const note = { notStored: describeError(error) };
    const events = isListOfEvents(returned.events) ? returned.events : undefined;
    const rest =
      returned.status === 'succeeded'
        ? succeed(note, events)
        : reject(returned.reason.slice(0, 500), note, events);
    return ownOutcome(rest, name);
  }
}

export function endingOf({ status, outcome }: Pick<JobRecord, 'status' | 'outcome'>): JobEnding {
  const { result, reason, ...details } = outcome;
  if (status === 'failed') return { status, error: String(outcome.error) };
  return status === 'succeeded' ? succeed(result as object) : reject(String(reason), details);
}

export function outcomeOf(ending: JobEnding): JobRecord['outcome'] {
  if (ending.status === 'succeeded') return { result: ending.result };
  if (ending.status === 'rejected') return { reason: ending.reason, ...ending.details };
  return { error: ending.error };
}
