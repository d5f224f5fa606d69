import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { TakenLane } from '../../../shared/engine/batches/fence';
import { defaultFamily, LaneMap } from '../../../shared/engine/routing/lanes';
import type { Epochs } from '../../../shared/engine/scheduling/ports';
import { BatchError } from '../../../shared/engine/scheduling/ports';
import type { Layout } from '../../../shared/engine/stores/layout';
import { Outage } from '../world/process';
import type { World } from '../world/world';
import { Locks } from './locks';
import { Records } from './records';
import { Table } from './table';

interface LaneRow extends TakenLane {
  paused: boolean;
}

/** A row of `keylane.task_starts`. Without `starts`, its group may start nothing at all. */
export interface Starts {
  type: string;
  group: string;
  until: number;
  claim?: string;
  starts?: number;
}

/** What PostgreSQL holds. */
export class Database {
  isDown = false;
  readonly locks: Locks;
  readonly table: Table;
  readonly records: Records;
  /** Earliest first. */
  timers: { job: QueuedRequest; runAt: number }[] = [];
  starts: Starts[] = [];
  /** The user's own data: how many transactions have succeeded on each key. */
  readonly counters = new Map<string, number>();
  readonly laneRows = new Map<string, LaneRow>();
  layout!: Layout;
  lanes!: LaneMap;
  private lastEpoch = 0;

  constructor(
    readonly world: World,
    laneCount: number,
  ) {
    this.locks = new Locks(world);
    this.table = new Table(world);
    this.records = new Records(world, this.table);
    this.writeLayout({ deployment: 'simulated', step: 0, lanes: laneCount });
  }

  get areAllPaused(): boolean {
    return [...this.laneRows.values()].every(({ paused }) => paused);
  }

  assertUp(): void {
    if (this.isDown) throw new Outage('PostgreSQL is down');
  }

  /** A new lane is paused if the first lane is. */
  writeLayout(layout: Layout): void {
    const { laneRows } = this;
    this.layout = layout;
    this.lanes = new LaneMap([defaultFamily], layout);
    const names = this.lanes.all.map(({ name }) => name);
    const paused = laneRows.get(names[0] as string)?.paused ?? false;
    for (const name of laneRows.keys()) if (!names.includes(name)) laneRows.delete(name);
    for (const name of names)
      if (!laneRows.has(name)) laneRows.set(name, { epoch: '0', takeovers: 0, paused });
  }

  setPaused(paused: boolean, lane?: string): void {
    for (const [name, row] of this.laneRows) if (name === (lane ?? name)) row.paused = paused;
  }

  takeLane(lane: string): TakenLane {
    const row = this.laneRows.get(lane);
    if (!row) throw new Outage(`The lane ${lane} has no row`);
    row.epoch = String((this.lastEpoch += 1));
    row.takeovers += 1;
    this.locks.endLabelled(lane);
    return { epoch: row.epoch, takeovers: row.takeovers };
  }

  resetTakeovers(lane: string, epoch?: string): void {
    const row = this.laneRows.get(lane);
    if (row && row.epoch === epoch) row.takeovers = 0;
  }

  /** The fence. */
  checkLanes(held: Epochs, deciding: string[]): void {
    for (const [lane, epoch] of held)
      if (this.laneRows.get(lane)?.epoch !== epoch) throw new BatchError('fenced', 'fenced', lane);
    const paused = deciding.find((lane) => this.laneRows.get(lane)?.paused);
    if (paused || this.areAllPaused) throw new BatchError('paused', 'paused', paused);
  }

  /** A time that has passed counts as now. */
  setTimer(job: QueuedRequest, runAt = 0): void {
    const timer = { job, runAt: Math.max(runAt, this.world.now) };
    const index = this.timers.findLastIndex((each) => each.runAt <= timer.runAt) + 1;
    this.timers.splice(index, 0, timer);
  }

  dropTimers(ids: string[]): void {
    if (ids.length > 0) this.timers = this.timers.filter(({ job }) => !ids.includes(job.id));
  }
}
