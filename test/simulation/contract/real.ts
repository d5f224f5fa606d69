import { takeLane } from '../../../shared/engine/batches/fence';
import { cancelling, failingByHand, withdraw } from '../../../shared/engine/endings/withdraw';
import { setPaused } from '../../../shared/engine/lanes/control';
import { addEnvelope } from '../../../shared/engine/queues/envelopes';
import type { LaneKeys } from '../../../shared/engine/queues/keys';
import { laneKeys } from '../../../shared/engine/queues/keys';
import { writeNotes } from '../../../shared/engine/queues/notes';
import { defaultFamily } from '../../../shared/engine/routing/lanes';
import { engineSweeps } from '../../../shared/engine/schedules/upkeep';
import { writeLayout } from '../../../shared/engine/stores/layout';
import type { WorkerParts } from '../../../shared/engine/workers/parts';
import { PostgresLanes } from '../../../shared/engine/workers/postgres-lanes';
import { PostgresTable } from '../../../shared/engine/workers/postgres-table';
import { RedisQueues } from '../../../shared/engine/workers/redis-queues';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import type { Guard } from '../postgres/session';
import { lockRows, ROWS_TABLE } from './real-operations';
import type { Stores } from './stores';
import { LEASE_TICKS, TICK_MS } from './stores';

const READ_ROWS = `select position::integer, state, tries, lapses, stuck, error,
    stop_with is not null as "isToldToStop", ('[' || replace(requests, chr(10), ',') || ']')::json as jobs
  from keylane.waiting order by position`;

const READ_RECORDS = `select id, status, outcome->>'reason' as reason, withdrawn is true as withdrawn,
    incomplete is true as incomplete
  from keylane.jobs order by id`;

/** Moves the stored times back, since the server's clock cannot be moved on. */
function tick(db: Database): Promise<unknown> {
  const length = `interval '${TICK_MS} ms'`;
  const moved = (column: string): string =>
    `${column} = now() + ${length} * (round(extract(epoch from ${column} - now()) * 1000 / ${TICK_MS}) - 1)
       - interval '1 s'`;
  return query(
    db,
    `with entries as (update keylane.waiting set ${moved('since')}, ${moved('until')}),
       starts as (update keylane.task_starts set ${moved('until')}),
       jobs as (update keylane.waiting_jobs set ${moved('expires_at')})
     update keylane.timers set ${moved('run_at')}`,
  );
}

/** The adapters that a worker uses. `deployment` has `realOperations`, and runs no worker. */
export async function realStores(
  deployment: WorkerParts,
  guard: Guard,
  adopt: (resource: { stop(): Promise<unknown> }) => void,
): Promise<Stores> {
  const parts = {
    ...deployment,
    settings: { ...deployment.settings, leaseMs: LEASE_TICKS * TICK_MS },
  };
  const { db, redis, settings, presence } = parts;
  const keysOf = (lane: string): LaneKeys => laneKeys(settings.redisPrefix, lane);
  const lanes = (await presence.untilLanes()).ofFamily(defaultFamily).map(({ name }) => name);
  await query(db, ROWS_TABLE);
  // The models have one family.
  await query(db, 'delete from keylane.lanes where name <> all(?::text[])', [lanes]);
  return {
    activity: parts.activity,
    store: new PostgresLanes({ ...parts, family: defaultFamily, guard }),
    table: new PostgresTable(parts, guard),
    newQueues() {
      const wakes: string[] = [];
      const queues = new RedisQueues(parts, defaultFamily, (lane) => wakes.push(lane));
      adopt({ stop: () => Promise.all(lanes.map((lane) => queues.close(lane))) });
      return Object.assign(queues, { wakes });
    },
    note: (lane, requests, rivals) =>
      writeNotes(redis, keysOf(lane), requests, {
        rivals: rivals.map(keysOf),
        limit: settings.backlogLimit,
      }),
    add: (lane, envelope) => addEnvelope(redis, keysOf(lane), envelope),
    takeLane: (lane) => takeLane(db, lane, presence.binding.queues),
    setPaused: (paused, lane) => setPaused(db, paused, lane),
    writeLayout: (step, counts) => writeLayout(db, { deployment: '', step, ...counts }),
    withdraw: ({ id, type, keys, acceptedAt }, how) =>
      withdraw(parts, [id], {
        ...(how === 'fail' ? failingByHand : cancelling),
        noted: { type, keys: keys.slice(0, 1), acceptedAt },
      }),
    expireParkedJobs: async () =>
      engineSweeps.find(({ name }) => name === 'expire-jobs')?.step(parts),
    setTimer(request, inTicks) {
      const runAt = new Date(Date.now() + inTicks * TICK_MS);
      const timer = { id: request.id, family: defaultFamily.name, runAt, request };
      return query(db, 'select keylane.set_timers(?)', [JSON.stringify([timer])]);
    },
    async lockRow(key) {
      const trx = await db.transaction();
      adopt({ stop: async () => trx.isCompleted() || trx.commit() });
      await lockRows(trx, [key]);
      return () => trx.commit();
    },
    tick: () => tick(db),
    readRows: () => query(db, READ_ROWS),
    readRecords: () => query(db, READ_RECORDS),
  };
}
