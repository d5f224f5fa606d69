import type { Marks } from '../../../shared/engine/jobs/job';
import type { Layout } from '../../../shared/engine/stores/layout';
import type { Deployment } from './deployment';

/** The three steps of a change of the lane count. It stands for engine/lanes/resize.ts. */
export class LaneChange {
  private oldEnds?: Marks;

  constructor(private readonly deployment: Deployment) {}

  get isUnderWay(): boolean {
    return this.deployment.database.lanes.otherCount !== undefined;
  }

  /** Does nothing where `keylane lanes set` would refuse. */
  begin(lanes: number): void {
    const { layout, laneRows } = this.deployment.database;
    const areSomePaused = new Set([...laneRows.values()].map(({ paused }) => paused)).size > 1;
    if (lanes === layout.lanes || this.isUnderWay || areSomePaused) return;
    this.write({ lanes: layout.lanes, next: lanes });
  }

  advance(): void {
    const { database, redis, members } = this.deployment;
    const { step, lanes, next } = database.layout;
    if (!this.isUnderWay || database.isDown || redis.isDown) return;
    if (members.some((member) => member.isListed && member.signedStep < step)) return;
    if (next) return this.write({ lanes: next, last: lanes });

    const oldEnds = (this.oldEnds ??= redis.mark([...database.laneRows.keys()]));
    const isBehind = ([lane, mark]: [string, number]): boolean =>
      (redis.lane(lane).envelopes[0]?.number ?? Infinity) <= mark;
    if (!Object.entries(oldEnds).some(isBehind)) this.write({ lanes });
  }

  private write(counts: Pick<Layout, 'lanes' | 'next' | 'last'>): void {
    const { database, world } = this.deployment;
    const { deployment, step } = database.layout;
    world.note(() => `step ${step + 1} of the layout: ${JSON.stringify(counts)}`);
    database.writeLayout({ deployment, step: step + 1, ...counts });
    this.oldEnds = undefined;
  }
}
