import { hash } from 'node:crypto';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Progress } from '../../engine/erasure/eraser';
import type { Operation } from '../../engine/operations/operation';
import { retryLater } from '../../engine/operations/outcome';
import { recurringChore } from '../../engine/schedules/sweeps';
import { Alarm } from '../../platform/pacing/alarm';
import { realClock } from '../../platform/pacing/clock';
import { pause } from '../../platform/pacing/waits';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { query, runAll } from '../../platform/postgres/connect';
import { transactionWith } from '../../platform/postgres/transaction';
import type { NewDelivery } from '../deliveries/stage';
import { stageDeliveries } from '../deliveries/stage';
import type { LogRange } from '../events/log';
import { openLog, positionAt, readLog } from '../events/log';
import type { EventView } from '../events/schemas';
import type { WebhookEndpoint, WebhookSettings } from './settings';
import { endpointsOf } from './settings';

const EVENTS_PER_STEP = 1000;
/** If a worker freezes in a step, PostgreSQL ends its transaction after this long. */
const STEP_LIMITS = { idle_in_transaction_session_timeout: 5000, lock_timeout: 5000 };
/**
 * How often the relay looks for events that other workers have logged. A batch of this worker wakes
 * it at once.
 */
const LOOK_EVERY_MS = 250;
/**
 * The relay pauses after each step, so that under load one step takes the events of several
 * batches.
 */
const REST_MS = 20;
/** One attempt follows the log for this long. A stopping worker may have to wait as long for it. */
const ATTEMPT_MS = 750;
/**
 * One job keeps making attempts for this long. The schedule then starts the next job, if a worker
 * still has the endpoint.
 */
const JOB_MS = 60_000;
/**
 * The first workers of a deployment start in any order, and some may log events before the one with
 * the endpoints is up. So the first endpoints start this far back in the log.
 */
const FIRST_LOOK_BACK_MS = 3_600_000;

type Parts = FeatureParts<WebhookSettings>;

/**
 * Gives each new endpoint its first position in the log, and stores the current URL of every
 * endpoint.
 */
async function registerEndpoints(
  db: Database,
  endpoints: WebhookEndpoint[],
  startedAt: number,
): Promise<void> {
  const names = endpoints.map(({ name }) => name);
  const known = await query<{ name: string }>(db, 'select name from keylane.webhooks');
  let position = 0;
  if (names.some((name) => !known.some((each) => each.name === name))) {
    while ((await openLog(db)).behind);
    position = await positionAt(db, new Date(startedAt - (known.length ? 0 : FIRST_LOOK_BACK_MS)));
  }
  await query(
    db,
    `insert into keylane.webhooks (name, target, position)
     select *, ? from unnest(?::text[], ?::text[]) order by 1
     on conflict (name) do update set target = excluded.target`,
    [position, names, endpoints.map(({ target }) => target)],
  );
}

/**
 * The id is the same for one event and endpoint, however often the event is relayed. It begins with
 * the event's time, so ids sort by time.
 */
function deliveryId({ id, jobId, timestamp }: EventView, queue: string): string {
  const time = Date.parse(timestamp).toString(16).padStart(12, '0');
  return (time + hash('sha256', `${queue} ${jobId} ${id}`)).replace(
    /^(.{8})(.{4})(.{3})(.{3})(.{12}).*/,
    '$1-$2-8$3-8$4-$5',
  );
}

/** Turns the endpoint's next events into deliveries, and says whether its position moved. */
async function relay(
  { log, settings }: Parts,
  trx: Transaction,
  range: LogRange,
  { name, queue, target, types }: WebhookEndpoint,
): Promise<boolean> {
  const [place] = await query<{ position: number; replayedAt: Date | null }>(
    trx,
    `select position::float8, replayed_at as "replayedAt" from keylane.webhooks
     where name = ? and position < ? for no key update`,
    [name, range.head],
  );
  if (!place) return false;
  const after = Math.max(place.position, range.pruned);
  if (after > place.position) {
    const facts = { webhook: name, count: after - place.position };
    log.error(facts, 'Events passed the retention while no worker had this endpoint');
  }
  const { events, position } = await readLog(trx, range, { after, types, limit: EVENTS_PER_STEP });
  const expiresAt = new Date(Date.now() + settings.webhookRetryHours * 3_600_000);
  const deliveries = events.map((event): NewDelivery => ({
    id: deliveryId(event, queue),
    jobId: event.jobId,
    kind: 'webhook',
    queue,
    target,
    payload: JSON.stringify(event),
    createdAt: new Date(Math.max(Date.parse(event.timestamp), Number(place.replayedAt))),
    expiresAt,
    traceparent: event.traceparent,
    tracestate: event.tracestate,
    error: event.error?.replaceAll('\0', '').toWellFormed(),
  }));
  await runAll(trx, stageDeliveries(deliveries));
  await query(trx, 'update keylane.webhooks set position = ? where name = ?', [position, name]);
  return true;
}

/**
 * Defines the task that follows the event log for one endpoint. Any worker that has the endpoint
 * may run it, but only one at a time.
 */
export function relayTask(parts: Parts, endpoint: WebhookEndpoint): Operation {
  const { db, log, settings, activity } = parts;
  const startedAt = Date.now();
  const alarm = new Alarm(realClock);
  let registered = false;
  activity.on('settled', () => alarm.ring());

  const step = async (): Promise<boolean> => {
    const range = await openLog(db);
    const behind = 'select from keylane.webhooks where name = ? and position < ?';
    if ((await query(db, behind, [endpoint.name, range.head])).length === 0) return false;
    const moved = await transactionWith(db, STEP_LIMITS, (trx) =>
      relay(parts, trx, range, endpoint),
    );
    activity.emit('ready');
    return moved;
  };

  return recurringChore(
    { name: `relay.${endpoint.queue}`, cron: '* * * * * *', log },
    async ({ acceptedAt, signal }) => {
      if (!registered) await registerEndpoints(db, endpointsOf(settings), startedAt);
      registered = true;
      const endAt = performance.now() + ATTEMPT_MS;
      while (performance.now() < endAt && !signal.aborted) {
        if (!(await step())) await alarm.sleep(LOOK_EVERY_MS);
        await pause(REST_MS);
      }
      return Date.now() - acceptedAt.getTime() < JOB_MS ? retryLater(0) : undefined;
    },
  );
}

/**
 * A relay may have read events before the erasure scrubbed them, and be about to store them as
 * deliveries. It holds the lock on its endpoint's row until it commits, so this waits for those
 * locks.
 */
export async function awaitRelays({ db }: { db: Database }): Promise<Progress> {
  await query(db, 'select from keylane.webhooks for share');
  return 'done';
}
