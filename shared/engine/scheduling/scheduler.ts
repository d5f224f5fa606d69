import type { Lane } from '../routing/lanes';
import { Alarm } from './alarm';
import { Holdings } from './holdings';
import { LaneScheduler } from './lane-scheduler';
import type { ParkedLimits } from './parked-scheduler';
import { ParkedScheduler } from './parked-scheduler';
import type { Ports } from './ports';
import { backoffMs } from './retries';
import { TimerScheduler } from './timer-scheduler';

export interface SchedulerOptions extends ParkedLimits {
  /** All lanes of the family. */
  lanes: Lane[];
}

/** Decides, for one family on one worker, what runs when. It touches the world only through its ports. */
export class Scheduler {
  private readonly holdings: Holdings;
  private readonly lanes: LaneScheduler;
  private readonly parking: ParkedScheduler;
  private readonly alarms: Alarm[] = [];
  private readonly loops: Promise<void>[];
  private stopped = false;

  constructor(
    private readonly ports: Ports,
    options: SchedulerOptions,
  ) {
    const [laneAlarm, parkingAlarm] = [this.newAlarm(), this.newAlarm()];
    this.holdings = new Holdings(ports);
    this.parking = new ParkedScheduler(ports, options, this.holdings, parkingAlarm);
    this.lanes = new LaneScheduler(ports, options, this.holdings, this.parking, laneAlarm);
    this.loops = [
      this.loop(this.lanes, laneAlarm),
      this.loop(this.parking, parkingAlarm),
      this.loop(new TimerScheduler(ports, options.lanes, this.holdings), this.newAlarm()),
    ];
  }

  get hasParkedJobs(): boolean {
    return this.parking.inUse;
  }

  /** `takeovers` counts those since the lane's work was last run without a crash. */
  own(lane: string, epoch: string, takeovers: number): void {
    this.holdings.add(lane, epoch, takeovers);
    this.lanes.wake(lane);
    this.parking.rescan();
  }

  /** Starts nothing more for the lane, and resolves when what is under way has ended. */
  async disown(lane: string): Promise<void> {
    this.holdings.remove(lane);
    await Promise.allSettled([this.lanes.current, ...this.parking.inFlight]);
  }

  /** Resolves when the transactions under way have ended. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const alarm of this.alarms) alarm.ring();
    await Promise.all(this.loops);
    await Promise.allSettled([this.lanes.completing]);
    await Promise.all(this.parking.inFlight);
  }

  private newAlarm(): Alarm {
    const alarm = new Alarm(this.ports.clock);
    this.alarms.push(alarm);
    return alarm;
  }

  private async loop(part: { pass(): Promise<number> }, alarm: Alarm): Promise<void> {
    // Its own alarm, so that new work does not cut short the rest after an outage.
    const backoff = this.newAlarm();
    for (let failures = 0; !this.stopped;) {
      try {
        const restMs = await part.pass();
        if (part === this.lanes) this.ports.onPass();
        this.noteProgress();
        failures = 0;
        await alarm.sleep(restMs);
      } catch (error) {
        this.ports.onPass(error);
        await backoff.sleep(backoffMs((failures += 1)));
      }
    }
  }

  private noteProgress(): void {
    const { takenAt = Infinity } = this.holdings;
    const { lanes, parking } = this;
    this.holdings.noteProgress(
      Math.min(lanes.passedFrom, parking.scannedFrom) >= takenAt && parking.isIdle,
    );
  }
}
