import { query } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import { resolveKeys } from '../batches/hooks';
import type { BatchParts } from '../batches/parts';
import { settleBatch } from '../batches/settle';
import type { QueuedRequest } from '../jobs/job';
import { versionIdOf } from '../operations/version';
import { routeOfId } from '../routing/ids';
import type { Lane, LaneMap, Route } from '../routing/lanes';
import type { Batch, LaneJob, LaneStore, Line, Settlement } from '../scheduling/ports';
import { readLaneNames } from '../stores/layout';
import { readDueTimers } from '../timers/reads';
import { bringBackTimers, setTimersAside } from '../timers/writes';
import { readLines } from '../waiting/key-views';

/** PostgreSQL, as one family's lanes use it. */
export class PostgresLanes implements LaneStore {
  /**
   * The definitions that the workers had when the timers that were set aside were last brought back. When the
   * definitions change, a worker may be able to run those timers, so they are brought back again.
   */
  private definitions?: string;

  constructor(private readonly parts: BatchParts) {}

  resolveKeys(jobs: LaneJob[]): ReturnType<LaneStore['resolveKeys']> {
    return resolveKeys(this.parts, jobs);
  }

  settle(batch: Batch): Promise<Settlement> {
    return settleBatch(this.parts, batch);
  }

  readLines(keys: string[]): Promise<Line[]> {
    const { db, family, guard } = this.parts;
    return guard(() => Connection.using(db, (sql) => readLines(sql, family, keys)));
  }

  async areAllPaused(): Promise<boolean> {
    const { db, guard } = this.parts;
    return (
      (await guard(() => query(db, 'select from keylane.lanes where not paused'))).length === 0
    );
  }

  readLaneNames(): Promise<string[]> {
    return this.parts.guard(() => readLaneNames(this.parts.db));
  }

  /**
   * Gives the due timers. A timer whose job no worker can run is set aside instead of parked. The job has no
   * place in a line yet, so this breaks no order, and the job does not hold up its keys.
   */
  async dueTimers(): ReturnType<LaneStore['dueTimers']> {
    const { db, family, guard, presence, log } = this.parts;
    const definitions = JSON.stringify(presence.members.map(({ work }) => work?.operations));
    if (definitions !== this.definitions && !(await guard(() => bringBackTimers(db, family))))
      this.definitions = definitions;

    const { requests, areAll } = await guard(() => readDueTimers(db, family));
    const verdicts = await Promise.all(requests.map((request) => this.mayRun(request)));
    const aside = requests.filter((_, index) => !verdicts[index]);
    if (aside.length > 0) {
      await guard(() =>
        setTimersAside(
          db,
          aside.map(({ id }) => id),
        ),
      );
      const types = [...new Set(aside.map(({ type }) => type))];
      log.warn(
        { count: aside.length, types },
        'Scheduled jobs wait for a worker that knows their definition',
      );
    }
    const lanes = presence.lanes as LaneMap;
    const jobs = requests
      .filter((_, index) => verdicts[index])
      .map((request) => ({
        ...request,
        lane: (lanes.of(routeOfId(request.id) as Route) as Lane).name,
      }));
    return { jobs, areAll };
  }

  private async mayRun(request: QueuedRequest): Promise<boolean> {
    const { operations, presence } = this.parts;
    const { type, version = '', expiresAt = Infinity, namesId } = request;
    // An expired job only has to be recorded, which any worker can do once it is parked.
    if (operations.knows(request) || (expiresAt <= Date.now() && !namesId)) return true;
    const theirs = presence.members.flatMap(({ work }) => work?.operations[type] ?? []);
    if (!operations.has(type)) return theirs.length > 0 && !namesId;
    // If the schema throws, it has not refused the job, and it may work on a later try. So the job is not set
    // aside. It is parked and tried again from the waiting table.
    return (
      theirs.includes(versionIdOf(version)) || operations.adapt(request).then(Boolean, () => true)
    );
  }
}
