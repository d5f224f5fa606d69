import type { Lane } from '../routing/lanes';
import { rivalsOf } from '../routing/lanes';
import type { Holdings } from './holdings';
import type { DueTimer, LaneJob, Ports } from './ports';

const LOOK_EVERY_MS = { idle: 250, inUse: 25 };
/** One job often brings on another, so it keeps looking often for this long. */
const IN_USE_MS = 500;
const MAX_PER_PASS = { jobs: 2000, bytes: 512 * 1024 };
/** A lane that has not worked off its timers by then no longer holds up those of other lanes. */
const PATIENCE_MS = 200;
const WAIT_REST_MS = 5;
/** Reading past the timers of such a lane gets no more than this share of the time. */
const SKIPPING_SHARE = 0.2;

/** Timers that are passed over for now. One that names only an id may have any key of its lane or a rival. */
class WaitingTimers {
  private readonly keys = new Set<string>();
  /** Lanes whose timers may share a key with any that waits, and with one that names only an id. */
  private readonly near = { any: new Set<string>(), unknown: new Set<string>() };

  constructor(private readonly lanes: Lane[]) {}

  add({ keys, lane, namesId }: DueTimer): void {
    for (const key of keys) this.keys.add(key);
    for (const name of [lane, ...rivalsOf(lane, this.lanes).map((rival) => rival.name)]) {
      this.near.any.add(name);
      if (namesId) this.near.unknown.add(name);
    }
  }

  holdUp({ keys, lane, namesId }: DueTimer): boolean {
    return (
      this.near[namesId ? 'any' : 'unknown'].has(lane) || keys.some((key) => this.keys.has(key))
    );
  }
}

/**
 * Puts a family's due timers in their lanes. A timer stays until its job is settled or parked, and
 * each pass starts from the earliest, so what Redis lost is sent again, in order. A lane gets more
 * only when it has worked off the last, so a flood of timers stays in PostgreSQL.
 */
export class TimerScheduler {
  /** Lane to the envelope up to which it holds timers. */
  private readonly busy = new Map<string, string>();
  private sentAt = -Infinity;

  constructor(
    private readonly ports: Pick<Ports, 'timers' | 'queues' | 'clock'>,
    private readonly lanes: Lane[],
    private readonly holdings: Holdings,
  ) {}

  /** Gives how long to rest. */
  async pass(): Promise<number> {
    const { timers, clock } = this.ports;
    // One worker is enough. Two would do no harm, since repeats are dropped.
    if (!this.holdings.epochs.has((this.lanes[0] as Lane).name)) return LOOK_EVERY_MS.idle;
    await this.checkBusyLanes();
    const startedAt = clock.now();
    if (this.busy.size > 0 && startedAt < this.sentAt + PATIENCE_MS) return WAIT_REST_MS;
    const ids = await this.choose();
    const skippingMs = this.busy.size > 0 ? (clock.now() - startedAt) / SKIPPING_SHARE : 0;
    if (ids.length > 0) {
      for (const jobs of this.runsOf(await timers.read(ids))) await this.send(jobs);
      return Math.max(skippingMs, WAIT_REST_MS);
    }
    const inUse = startedAt < this.sentAt + IN_USE_MS;
    return Math.max(skippingMs, inUse ? LOOK_EVERY_MS.inUse : LOOK_EVERY_MS.idle);
  }

  private async checkBusyLanes(): Promise<void> {
    const marks = [...this.busy].map(([lane, id]): [string, string] => [id, lane]);
    if (marks.length === 0) return;
    const queued = await this.ports.queues.areQueued(marks);
    marks.forEach(([, lane], index) => queued[index] || this.busy.delete(lane));
  }

  /** The earliest due timers, less those of busy lanes and those that must follow them. */
  private async choose(): Promise<string[]> {
    const ids: string[] = [];
    const waiting = new WaitingTimers(this.lanes);
    let bytes = 0;
    let last: DueTimer | undefined;
    do {
      const page = await this.ports.timers.due(last, MAX_PER_PASS.jobs);
      for (const timer of page) {
        if (this.busy.has(timer.lane) || waiting.holdUp(timer)) {
          waiting.add(timer);
          continue;
        }
        bytes += timer.bytes;
        if (ids.push(timer.id) >= MAX_PER_PASS.jobs || bytes >= MAX_PER_PASS.bytes) return ids;
      }
      last = page[MAX_PER_PASS.jobs - 1];
    } while (last);
    return ids;
  }

  /** Cuts where jobs of one key and jobs of several take turns, since those need marks of each other. */
  private runsOf(jobs: LaneJob[]): LaneJob[][] {
    const multiKey = this.lanes.find((lane) => lane.multiKey)?.name;
    const runs: LaneJob[][] = [];
    for (const job of jobs) {
      const run = runs.at(-1);
      if (run && (run[0]?.lane === multiKey) === (job.lane === multiKey)) run.push(job);
      else runs.push([job]);
    }
    return runs;
  }

  private async send(jobs: LaneJob[]): Promise<void> {
    const marks = await this.ports.timers.send(jobs);
    for (const [lane, id] of Object.entries(marks)) this.busy.set(lane, id);
    this.sentAt = this.ports.clock.now();
  }
}
