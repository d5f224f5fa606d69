import { EventEmitter } from 'node:events';
import type { Activity } from '../../../shared/engine/jobs/activity';
import { CANCELLED } from '../../../shared/engine/operations/outcome';
import { UserCode } from '../deployment/user-code';
import { History } from '../history';
import { Database } from '../postgres/database';
import { ModelLaneStore } from '../postgres/lane-store';
import { Transaction } from '../postgres/locks';
import type { Guard, Session } from '../postgres/session';
import { Connections } from '../postgres/session';
import { ModelWaitingTable } from '../postgres/waiting-table';
import { expireParkedJobs, FAILED_BY_ADMIN, withdraw } from '../postgres/withdrawals';
import { ModelQueues } from '../redis/queues';
import { Redis } from '../redis/redis';
import { Process } from '../world/process';
import { World } from '../world/world';
import type { RecordView, RowView, Stores } from './stores';
import { LANES, LEASE_TICKS, termsOf, TICK_MS, UNKNOWN_TYPE } from './stores';

const NO_LIMIT = 1000;

/** Lets simulated time run for as long as a method's promise needs. */
function driven<Port extends object>(world: World, port: Port): Port {
  return new Proxy(port, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): unknown => {
        const result: unknown = member.apply(target, args);
        return result instanceof Promise ? world.run(result) : result;
      };
    },
  });
}

function tick({ world, table, starts, timers }: Database): void {
  const rounded = (time: number): number => Math.round(time / TICK_MS) * TICK_MS;
  for (const row of table.rows.values()) {
    row.since = rounded(row.since);
    row.until &&= rounded(row.until);
  }
  for (const row of starts) row.until = rounded(row.until);
  for (const timer of timers) timer.runAt = rounded(timer.runAt);
  world.now = rounded(world.now) + TICK_MS;
}

function readRows({ table }: Database): RowView[] {
  return [...table.rows.values()].map(
    ({ position, state, tries, lapses, stuck, jobs, error, stopWith }) => ({
      ...{ position, state, tries, lapses, stuck, jobs },
      error: error ?? null,
      isToldToStop: stopWith !== undefined,
    }),
  );
}

function readRecords({ records }: Database): RecordView[] {
  const views = [...records.byId.values()].map(
    ({ job, ending, withdrawn = false, incomplete = false }) => ({
      ...{ id: job.id, status: ending.status, withdrawn, incomplete },
      reason: ending.status === 'rejected' ? ending.reason : null,
    }),
  );
  return views.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** The simulation's models, with no fault. */
export function modelledStores(guard: Guard): Stores {
  const world = Object.assign(new World(1), { now: TICK_MS });
  const process = new Process(world, 'worker', { loss: 0 });
  const database = new Database(world, LANES.count);
  const redis = new Redis(world);
  const activity: Activity = new EventEmitter();
  const session: Session = {
    ...{ process, database, termsOf },
    connections: new Connections(NO_LIMIT),
    code: new UserCode(process, new History(), () => process.kill()),
    leaseMs: LEASE_TICKS * TICK_MS,
    version: '',
    lanes: () => LANES,
    isServed: (type) => type !== UNKNOWN_TYPE,
    emit: (news) => void activity.emit(news),
  };
  return {
    activity,
    store: driven(world, new ModelLaneStore(session, guard, NO_LIMIT)),
    table: driven(world, new ModelWaitingTable(session, guard)),
    newQueues() {
      const wakes: string[] = [];
      const queues = new ModelQueues(process, redis, NO_LIMIT, (lane) => wakes.push(lane));
      return driven(world, Object.assign(queues, { wakes }));
    },
    note: async (lane, requests, rivals) => ({
      marks: redis.mark(rivals),
      number: redis.note(lane, requests),
    }),
    add: async (lane, envelope) => redis.add(lane, envelope),
    takeLane: async (lane) => database.takeLane(lane),
    setPaused: async (paused, lane) => database.setPaused(paused, lane),
    writeLayout: async (step, counts) => database.writeLayout({ deployment: '', step, ...counts }),
    withdraw: (job, how) =>
      withdraw(
        database,
        job,
        how === 'fail' ? { ending: FAILED_BY_ADMIN, givesUp: true } : { ending: CANCELLED },
      ),
    expireParkedJobs: async () => expireParkedJobs(database),
    setTimer: async (job, inTicks) => database.setTimer(job, world.now + inTicks * TICK_MS),
    async lockRow(key) {
      const transaction = new Transaction();
      database.locks.begin(transaction, []);
      await database.locks.take(transaction, [`row ${key}`], 0);
      return () => database.locks.end(transaction);
    },
    tick: async () => tick(database),
    readRows: async () => readRows(database),
    readRecords: async () => readRecords(database),
  };
}
