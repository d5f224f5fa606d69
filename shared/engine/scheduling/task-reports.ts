import type { Alarm } from './alarm';
import type { Ports, TaskReport } from './ports';
import type { TaskAttempt } from './task-attempt';

const REPORTS_PER_TRANSACTION = 500;
/** It is also how soon a task hears of a cancel. */
const RENEW_EVERY_MS = 250;
const RENEWALS_PER_LEASE = 5;
const GATHER_MS = 20;
const IDLE_MS = 1000;

/** The claims that a worker holds. It keeps them alive, and records how their attempts went. */
export class TaskReports {
  /** By job id. */
  readonly held = new Map<string, TaskAttempt>();
  private readonly unsent: TaskReport[] = [];
  private sendAt = Infinity;

  /** `onFreed` is given keys whose next job may start. */
  constructor(
    private readonly ports: Pick<Ports, 'tasks' | 'queues' | 'clock'>,
    private readonly alarm: Alarm,
    private readonly onFreed: (keys: string[]) => void,
  ) {}

  /** One that is not urgent waits a moment for others, to share their transaction. */
  add(report: TaskReport, urgent = true): void {
    const sendAt = this.ports.clock.now() + (urgent ? 0 : GATHER_MS);
    this.unsent.push(report);
    if (sendAt >= this.sendAt) return;
    this.sendAt = sendAt;
    this.alarm.ring();
  }

  /** Sends what has gathered, which stays until it is stored. Gives how long to rest. */
  async pass(): Promise<number> {
    const restMs = this.sendAt - this.ports.clock.now();
    if (restMs > 0) return Math.min(Math.ceil(restMs), IDLE_MS);
    const reports = this.unsent.slice(0, REPORTS_PER_TRANSACTION);
    if (reports.length === this.unsent.length) this.sendAt = Infinity;
    const final = await this.ports.tasks.report(reports).catch((error) => {
      this.sendAt = 0;
      throw error;
    });
    this.unsent.splice(0, reports.length);
    for (const { task } of reports) this.held.delete(task.id);
    void this.ports.queues.announce(final).catch(() => undefined);
    this.onFreed(reports.flatMap(({ task }) => task.keys));
    return 0;
  }

  /** Gives how long to rest. */
  async renew(): Promise<number> {
    const { tasks, clock } = this.ports;
    const everyMs = Math.min(RENEW_EVERY_MS, tasks.leaseMs / RENEWALS_PER_LEASE);
    const askedAt = clock.now();
    // Most tasks are over before they need it.
    const due = [...this.held.values()].filter(
      ({ claimedAt }) => askedAt - claimedAt > everyMs / 2,
    );
    if (due.length === 0) return everyMs;
    const renewals = await tasks.renew(due.map(({ task }) => task));
    const byId = new Map(renewals.map((renewal) => [renewal.id, renewal]));
    for (const attempt of due) attempt.noteRenewal(askedAt, byId.get(attempt.task.id));
    return everyMs;
  }
}
