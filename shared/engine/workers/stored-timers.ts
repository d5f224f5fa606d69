import type { BatchParts } from '../batches/parts';
import type { Marks } from '../jobs/job';
import { readBacklogs } from '../queues/backlog';
import { routeOfId } from '../routing/ids';
import type { Lane, Route } from '../routing/lanes';
import type { DueTimer, LaneJob, Timers } from '../scheduling/ports';
import { readDueTimers, readTimers } from '../timers/reads';
import type { WorkerParts } from './parts';

/** One family's timers in PostgreSQL, and their way into Redis. */
export class StoredTimers implements Timers {
  constructor(
    private readonly parts: Pick<BatchParts, 'db' | 'family' | 'lanes' | 'guard'>,
    private readonly worker: Pick<WorkerParts, 'dispatcher' | 'redis' | 'settings'>,
  ) {}

  async due(after: DueTimer | undefined, limit: number): Promise<DueTimer[]> {
    const { db, family, guard } = this.parts;
    const timers = await guard(() => readDueTimers(db, family, after, limit));
    return timers.map((timer) => ({ ...timer, lane: this.laneOf(timer.id).name }));
  }

  async read(ids: string[]): Promise<LaneJob[]> {
    const requests = await this.parts.guard(() => readTimers(this.parts.db, ids));
    return requests.map((request) => ({ ...request, lane: this.laneOf(request.id).name }));
  }

  async send(jobs: LaneJob[]): Promise<Marks> {
    const { dispatcher, redis, settings } = this.worker;
    await Promise.all(
      jobs.map((job) => {
        const request = { ...job, lane: undefined };
        const route = routeOfId(job.id) as Route;
        const size = JSON.stringify(request).length;
        // They were accepted long ago, so the backlog limit does not turn them away.
        return dispatcher.dispatch({
          request,
          route,
          size,
          family: this.parts.family,
          urgent: true,
        });
      }),
    );
    const lanes = [...new Set(jobs.map(({ id }) => this.laneOf(id)))];
    const backlogs = await readBacklogs(redis, settings.redisPrefix, lanes);
    const marks: Marks = {};
    backlogs.forEach(({ newestId }, index) => {
      if (newestId) marks[(lanes[index] as Lane).name] = newestId;
    });
    return marks;
  }

  private laneOf(id: string): Lane {
    return this.parts.lanes.of(routeOfId(id) as Route) as Lane;
  }
}
