import type { Presence } from '../../../shared/engine/membership/presence';
import { defaultFamily } from '../../../shared/engine/routing/lanes';
import { isBreakerRefusal } from '../../../shared/engine/scheduling/breaker';
import { LaneScheduler } from '../../../shared/engine/scheduling/lane-scheduler';
import { BatchError } from '../../../shared/engine/scheduling/ports';
import { Scheduler } from '../../../shared/engine/scheduling/scheduler';
import { DatabaseGuard } from '../../../shared/engine/workers/database-guard';
import { createLogger } from '../../../shared/platform/logs/logger';
import type { FinalJob } from '../../../shared/engine/jobs/job';
import { ModelLaneStore } from '../postgres/lane-store';
import type { Guard, Session } from '../postgres/session';
import { Connections } from '../postgres/session';
import { ModelWaitingTable } from '../postgres/waiting-table';
import { ModelQueues } from '../redis/queues';
import { MAX_TRAVEL_MS, Outage } from '../world/process';
import type { Deployment } from './deployment';
import { Member } from './member';
import { OPERATIONS, operationsOf } from './operations';
import { Ownership } from './ownership';
import { UserCode } from './user-code';

const SILENT = createLogger('silent');

/** The real breaker for PostgreSQL. */
function newGuard(): Guard {
  return new DatabaseGuard({ assertFit() {} } as Presence, SILENT, '').guard;
}

/** The two real schedulers, connected to the models. */
export class Worker extends Member {
  readonly ownership: Ownership;
  /** It has been asked to stop. */
  isLeaving = false;
  private readonly table: ModelWaitingTable;
  private readonly laneScheduler: LaneScheduler;
  private readonly scheduler: Scheduler;

  constructor(
    deployment: Deployment,
    name: string,
    /** It is of the earlier release. */
    readonly isOlder: boolean,
  ) {
    super(deployment, name);
    const { process } = this;
    const { redis, settings, history } = deployment;
    const session = this.newSession();
    const common = {
      operations: operationsOf(this),
      clock: process,
      announce: (jobs: FinalJob[]) => void history.announced.push(...jobs),
      onPass: (error?: unknown) => this.noteError(error),
    };
    const queues = new ModelQueues(process, redis, settings.headSize, (lane) =>
      this.laneScheduler.wake(lane),
    );
    this.table = new ModelWaitingTable(session, newGuard());
    this.scheduler = new Scheduler(
      {
        ...common,
        table: this.table,
        onAttempt: () => undefined,
        onBreaker: (type, state) => process.world.note(() => `${name}: ${type} is ${state}`),
      },
      settings,
    );
    this.laneScheduler = new LaneScheduler(
      {
        ...common,
        queues,
        store: new ModelLaneStore(session, newGuard(), settings.timersAtOnce),
        lanes: () => this.lanes,
        onFlood: (pressure) => this.scheduler.noteFlood(pressure),
        onFenced: (lane) => this.ownership.release(lane),
        onRecovered: (lane) => void this.ownership.resetTakeovers(lane),
      },
      { ...settings, family: defaultFamily },
    );
    this.ownership = new Ownership(session, deployment.leases, queues, this.laneScheduler);
  }

  freeze(ms: number): void {
    this.noteCasualty('a fault');
    this.process.freeze(ms);
  }

  /** `cause` is the id of the job that did it. What the worker has sent still arrives. */
  kill(cause = 'a fault'): void {
    const { world, database, history } = this.deployment;
    world.note(() => `${this.process.name} is killed by ${cause}`);
    this.process.kill();
    world.after(MAX_TRAVEL_MS, () => {
      this.noteCasualty(cause);
      database.locks.endLabelled(this.process.name);
    });
    history.calmSince = Math.max(history.calmSince, world.now);
  }

  async stop(): Promise<void> {
    this.isLeaving = true;
    await this.process.sleep(0);
    await Promise.all([
      this.scheduler.stop(),
      this.laneScheduler.stop(),
      this.ownership.handOver(),
    ]);
    this.kill();
  }

  private newSession(): Session {
    const { process, deployment } = this;
    const { database, settings, history } = deployment;
    return {
      process,
      database,
      connections: new Connections(settings.databasePool),
      code: new UserCode(process, history, (jobId) => deployment.restart(this, jobId)),
      leaseMs: settings.leaseMs,
      version: this.isOlder ? 'older' : 'newer',
      termsOf: (type) => OPERATIONS[type]?.task,
      lanes: () => this.lanes,
      isServed: (type) => type !== 'recent' || deployment.workers.some((each) => !each.isOlder),
      emit: (news) => (news === 'ready' ? this.scheduler.wake() : this.laneScheduler.wakeTimers()),
    };
  }

  private noteError(error?: unknown): void {
    const { world, history } = this.deployment;
    if (error === undefined || isBreakerRefusal(error)) return;
    world.note(() => `${this.process.name} meets ${String(error)}`);
    if (!(error instanceof Outage || error instanceof BatchError))
      history.surprises.push(String((error as Error).stack));
  }

  private noteCasualty(cause: string): void {
    const { database, history } = this.deployment;
    const tokens = new Set([...database.table.rows.values()].map(({ claim }) => claim));
    const entries = [...tokens].flatMap((token = '') => [
      ...(this.table.claims.get(token)?.entries.values() ?? []),
    ]);
    for (const { id } of entries.flat().flatMap(({ jobs }) => jobs))
      history.casualties.set(id, [...(history.casualties.get(id) ?? []), cause]);
  }
}
