import type {
  Batch,
  LaneJob,
  LaneStore,
  Line,
  Settlement,
} from '../../../shared/engine/scheduling/ports';
import { inLane, laneOf, scriptOf } from '../jobs';
import { BatchModel } from './batch';
import type { Guard, Session } from './session';
import { ask } from './session';

/** It stands for `PostgresLanes`. */
export class ModelLaneStore implements LaneStore {
  constructor(
    private readonly session: Session,
    private readonly guard: Guard,
    private readonly timersAtOnce: number,
  ) {}

  async resolveKeys(jobs: LaneJob[]): ReturnType<LaneStore['resolveKeys']> {
    const naming = jobs.filter(({ namesId }) => namesId);
    if (naming.length > 0) await this.ask(() => undefined);
    const throwing = naming.filter((job) => scriptOf(job).lookUpThrows);
    for (const job of naming) if (!throwing.includes(job)) job.keys = scriptOf(job).keys;
    const ending = { status: 'failed', error: 'The look-up threw' } as const;
    return { failed: throwing.map((job) => ({ job, ending })), unknown: [] };
  }

  settle(batch: Batch): Promise<Settlement> {
    return new BatchModel(this.session, this.guard, batch).settle();
  }

  readLines(keys: string[]): Promise<Line[]> {
    return this.ask(() => this.session.database.table.readLines(keys));
  }

  areAllPaused(): Promise<boolean> {
    return this.ask(() => this.session.database.areAllPaused);
  }

  readLaneNames(): Promise<string[]> {
    return this.ask(() => [...this.session.database.laneRows.keys()].sort());
  }

  async dueTimers(): ReturnType<LaneStore['dueTimers']> {
    const { session, timersAtOnce } = this;
    const due = await this.ask(() =>
      session.database.timers
        .slice(0, timersAtOnce)
        .filter(({ runAt }) => runAt <= session.process.now()),
    );
    const jobs = due.map(({ job }) =>
      inLane({ ...job, timer: true }, laneOf(session.lanes(), job)),
    );
    return { jobs, areAll: due.length < timersAtOnce };
  }

  private ask<T>(work: () => T): Promise<T> {
    return this.guard(() => ask(this.session, work));
  }
}
