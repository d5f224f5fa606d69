import type { Lane } from '../routing/lanes';
import { Alarm } from './alarm';
import { Holdings } from './holdings';
import { LaneScheduler } from './lane-scheduler';
import type { ParkedLimits } from './parked-scheduler';
import { ParkedScheduler } from './parked-scheduler';
import type { Ports } from './ports';
import { backoffMs } from './retries';
import { TaskReports } from './task-reports';
import { TaskScheduler } from './task-scheduler';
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
  private readonly tasks: TaskScheduler;
  private readonly alarms: Alarm[] = [];
  private readonly loops: Promise<void>[];
  private stopping = false;
  private stopped = false;

  constructor(
    private readonly ports: Ports,
    options: SchedulerOptions,
  ) {
    const [laneAlarm, parkingAlarm] = [this.newAlarm(), this.newAlarm()];
    this.holdings = new Holdings(ports);
    const [taskAlarm, reportAlarm] = [this.newAlarm(), this.newAlarm()];
    const reports = new TaskReports(ports, reportAlarm, (keys) => {
      this.tasks.forget(keys);
      this.parking.consider(keys);
    });
    this.tasks = new TaskScheduler(ports, this.holdings, reports, taskAlarm);
    this.parking = new ParkedScheduler(ports, options, this.holdings, parkingAlarm, this.tasks);
    this.lanes = new LaneScheduler(ports, options, this.holdings, this.parking, laneAlarm);
    this.loops = [
      this.loop(this.lanes, laneAlarm),
      this.loop(this.parking, parkingAlarm),
      this.loop(new TimerScheduler(ports, options.lanes, this.holdings), this.newAlarm()),
      this.loop(this.tasks, taskAlarm),
      // These go on while tasks are given time to end.
      this.loop(reports, reportAlarm, () => this.stopped),
      this.loop({ pass: () => reports.renew() }, this.newAlarm(), () => this.stopped),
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

  /** Resolves when the transactions and tasks under way have ended. */
  async stop(): Promise<void> {
    this.stopping = true;
    for (const alarm of this.alarms) alarm.ring();
    await this.tasks.stop();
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

  private async loop(
    part: { pass(): Promise<number> },
    alarm: Alarm,
    isOver = (): boolean => this.stopping,
  ): Promise<void> {
    // Its own alarm, so that new work does not cut short the rest after an outage.
    const backoff = this.newAlarm();
    for (let failures = 0; !isOver();) {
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
