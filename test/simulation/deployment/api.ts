import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { Lane, LaneMap } from '../../../shared/engine/routing/lanes';
import { lanesToMark } from '../../../shared/engine/scheduling/marks';
import { routeOf } from '../jobs';
import { Outage } from '../world/process';
import { Member } from './member';

/** The layout by which requests are sent. */
interface Routing {
  step: number;
  lanes: LaneMap;
}

const SWITCH_LOOK_MS = 2;

/** Puts requests in line. It stands for `Dispatcher`. */
export class Api extends Member {
  private routing: Routing = { step: this.layout.step, lanes: this.lanes };
  private sending = 0;

  /** Resolves once Redis will keep the requests. Those for one lane share an envelope. */
  async dispatch(requests: QueuedRequest[]): Promise<void> {
    // New requests must not overtake those that are on their way to other lanes.
    do await this.process.sleep(SWITCH_LOOK_MS);
    while (this.followedStep !== this.layout.step);
    const { routing } = this;
    const laneOf = (request: QueuedRequest): Lane => routing.lanes.of(routeOf(request)) as Lane;
    const sends = [...new Set(requests.map(laneOf))].map((lane) => {
      this.sending += 1;
      const own = requests.filter((request) => laneOf(request) === lane);
      return this.send(routing, lane, own).finally(() => (this.sending -= 1));
    });
    await Promise.all(sends);
  }

  protected override get followedStep(): number {
    if (this.sending === 0 && this.routing.step !== this.layout.step)
      this.routing = { step: this.layout.step, lanes: this.lanes };
    return this.routing.step;
  }

  /** Other APIs may number and add their envelopes between any two of these round trips. */
  private async send(routing: Routing, lane: Lane, requests: QueuedRequest[]): Promise<void> {
    const { process } = this;
    const { redis, settings } = this.deployment;
    const rivals = lanesToMark(routing.lanes, lane, requests).map(({ name }) => name);
    this.assertCurrent(routing);
    const early = settings.isSharded ? await process.call(() => redis.mark(rivals)) : undefined;
    const noted = await process.call(() => ({
      marks: early ?? redis.mark(rivals),
      number: redis.note(lane.name, requests),
    }));
    await process.call(() => redis.add(lane.name, { ...noted, requests }));
    this.assertCurrent(routing);
  }

  private assertCurrent({ step }: Routing): void {
    if (!this.isListed) this.beat();
    if (step < this.listedFromStep || this.layout.step > step + 1)
      throw new Outage('The lane count has changed');
  }
}
