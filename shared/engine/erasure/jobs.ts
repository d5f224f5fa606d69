import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { cancelling, withdraw } from '../endings/withdraw';
import type { Marks, QueuedRequest } from '../jobs/job';
import type { EngineParts } from '../membership/parts';
import { findLaneBehind } from '../queues/backlog';
import { laneKeys } from '../queues/keys';
import { markLanes } from '../queues/notes';
import { readLaneNames } from '../stores/layout';
import { FIRST_TIMERS } from '../timers/views';
import type { Step } from './eraser';
import type { Person } from './person';
import { mentions, needlesOf, scrubJson } from './person';
import { scanning } from './scan';

const TIMERS_PER_STEP = 5000;
/** The most requests that one step fetches. Each may be a megabyte long. */
const MAX_MATCHES = 100;
/** The clocks of the APIs may be this far ahead. */
const CLOCK_GRACE_MS = 1000;
/**
 * An erasure waits for a short chain of follow-ups, such as a payout and its refund. A chain that has
 * reached this length may never end, so its next job is cancelled.
 */
const LONGEST_CHAIN = 5;

interface Mention {
  request: string;
  place: 'parked' | 'due' | 'scheduled';
}

function theirs(found: Mention[], person: Person): (QueuedRequest & Pick<Mention, 'place'>)[] {
  return found
    .filter(({ request }) => scrubJson(request, person) !== request)
    .map(({ request, place }) => ({ ...(JSON.parse(request) as QueuedRequest), place }));
}

/** A user's job with `cancellable: false`, such as a refund. Only a user's jobs have a `version`. */
function mustStillRun({ internal, version }: QueuedRequest): boolean {
  return internal === true && version !== undefined;
}

async function cancel(parts: EngineParts, jobs: QueuedRequest[]): Promise<void> {
  if (jobs.length > 0)
    await withdraw(
      parts,
      jobs.map(({ id }) => id),
      cancelling,
    );
}

export async function readLastTimer(db: Database): Promise<string> {
  const [row] = await query<{ last: string }>(
    db,
    'select coalesce(max(position), 0)::text as last from keylane.timers',
  );
  return row?.last as string;
}

/**
 * Waits until the lanes have passed on every job that was in them when this step began. Such a job could
 * otherwise write the person's data again after the erasure.
 */
const awaitLanes: Step<EngineParts> = async (
  { db, redis, settings: { redisPrefix } },
  { cursor },
) => {
  const marks = cursor
    ? (JSON.parse(cursor) as Marks)
    : await markLanes(
        redis,
        (await readLaneNames(db)).map((lane) => laneKeys(redisPrefix, lane)),
      );
  const lane = await findLaneBehind(redis, redisPrefix, marks);
  return lane ? { waitingFor: `the lane ${lane}`, cursor: JSON.stringify(marks) } : 'done';
};

/**
 * Cancels the scheduled jobs that name the person. Such a job would write the person's data again, and it
 * cannot run with that data removed from its input.
 */
const cancelScheduledJobs: Step<EngineParts> = async (parts, { person, cursor }) => {
  const [page] = await query<{ last: string | null; found: (Mention & { id: string })[] }>(
    parts.db,
    `with page as materialized (
       select id, request::text, run_at from keylane.timers
       where ?::uuid is null or id > ?::uuid order by id limit ${TIMERS_PER_STEP})
     select (select id from page order by id desc limit 1) as last,
       array(select to_json(page) from page where run_at > now() and ${mentions('request')}
             order by id limit ${MAX_MATCHES}) as found`,
    [cursor, cursor, needlesOf(person)],
  );
  if (!page?.last) return 'done';
  const jobs = theirs(page.found, person);
  await cancel(
    parts,
    jobs.filter(({ internal }) => !internal),
  );
  const kept = jobs.find(mustStillRun);
  if (kept) return { waitingFor: `the scheduled job ${kept.id}`, cursor: cursor ?? undefined };
  return { cursor: page.found[MAX_MATCHES - 1]?.id ?? page.last };
};

/**
 * Waits for the undecided jobs that name the person, and for their follow-ups. One statement reads both the
 * waiting table and the timers. With two statements, a chain of jobs could move from one table to the other
 * between them, and be missed.
 */
export const awaitUndecidedJobs: Step<EngineParts> = async (
  parts,
  { person, requestedAt, lastTimer },
) => {
  const needles = needlesOf(person);
  const found = await query<Mention>(
    parts.db,
    `(select request, 'parked' as place from keylane.waiting, string_to_table(requests, chr(10)) request
      where ${mentions('requests')} and ${mentions('request')} order by position limit ${MAX_MATCHES})
     union all
     (select request::text, case when run_at > now() then 'scheduled' else 'due' end from keylane.timers
      where (position > ?::bigint or run_at <= now() and family = any(array(select family from (${FIRST_TIMERS}) firsts)))
        and ${mentions('request::text')} limit ${MAX_MATCHES})`,
    [needles, needles, lastTimer, needles],
  );
  const jobs = theirs(found, person).filter(
    ({ place, timer, followUp, notice, acceptedAt }) =>
      place !== 'parked' ||
      timer ||
      followUp ||
      notice ||
      acceptedAt <= requestedAt.getTime() + CLOCK_GRACE_MS,
  );
  const cut = jobs.filter(
    ({ place, followUp = 0, internal, notice }) =>
      !internal && !notice && (place === 'scheduled' || followUp >= LONGEST_CHAIN),
  );
  await cancel(parts, cut);
  const [first] = jobs.filter(
    (job) => job.place !== 'scheduled' || !job.internal || mustStillRun(job),
  );
  if (!first) return 'done';
  return {
    waitingFor: `the ${first.place === 'parked' ? 'parked' : 'scheduled'} job ${first.notice?.jobId ?? first.id}`,
  };
};

/** After these steps, no job from before the erasure will write the person's data again. */
export const stepsBeforeFeatures = [awaitLanes, cancelScheduledJobs, awaitUndecidedJobs];

export const scrubJobs = scanning({
  table: 'keylane.jobs',
  id: ['id', 'uuid'],
  columns: {
    key: 'text',
    keys: 'json',
    tenant: 'user id',
    outcome: 'json',
    input: 'json',
    as_sent: 'json',
  },
  rows: 5000,
  // If a failed job's input names the person, the whole input and the error are removed. The error may
  // quote the input, and an input with parts erased must not be resubmitted.
  adjust: (cells, before) =>
    cells.input === before.input && cells.as_sent === before.as_sent
      ? cells
      : {
          ...cells,
          outcome: JSON.stringify({ error: 'The request was erased' }),
          input: null,
          as_sent: null,
        },
});
