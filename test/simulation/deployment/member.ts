import { defaultFamily, LaneMap } from '../../../shared/engine/routing/lanes';
import type { Layout } from '../../../shared/engine/stores/layout';
import { Process } from '../world/process';
import type { Deployment } from './deployment';

/** An API or a worker, as the roster knows it. It stands for `Presence`. */
export class Member {
  readonly process: Process;
  /** The layout as this process last saw it. */
  layout: Layout;
  lanes: LaneMap;
  /** The step of the layout that the roster has for this process. */
  signedStep: number;
  protected listedFromStep = 0;
  private listedUntil: number;

  constructor(
    protected readonly deployment: Deployment,
    name: string,
  ) {
    const { world, network, database, settings } = deployment;
    this.process = new Process(world, name, network);
    this.layout = database.layout;
    this.lanes = database.lanes;
    this.signedStep = this.layout.step;
    this.listedUntil = world.now + settings.leaseMs;
  }

  get isListed(): boolean {
    return this.process.now() < this.listedUntil;
  }

  /** Signs the roster with the step that it has followed so far, and learns of a newer layout. */
  beat(): void {
    const { database, settings } = this.deployment;
    this.signedStep = this.followedStep;
    if (!this.isListed) this.listedFromStep = database.layout.step;
    this.listedUntil = this.process.now() + settings.leaseMs;
    if (this.layout.step === database.layout.step) return;
    this.layout = database.layout;
    this.lanes = new LaneMap([defaultFamily], this.layout);
    this.process.world.note(() => `${this.process.name} learns of step ${this.layout.step}`);
  }

  protected get followedStep(): number {
    return this.layout.step;
  }
}
