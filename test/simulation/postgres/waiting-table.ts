import type { Submission } from '../../../shared/engine/operations/submission';
import type {
  Batch,
  Claim,
  EntryClaim,
  LaneJob,
  Renewal,
  Report,
  Settlement,
  TaskResult,
  WaitingTable,
  Want,
} from '../../../shared/engine/scheduling/ports';
import { idsOf, inLane, laneOf } from '../jobs';
import { BatchModel } from './batch';
import { Claiming, disclaim, noteStarts, renew } from './claims';
import { viewOf } from './records';
import { release } from './releases';
import type { Guard, Session } from './session';
import { ask } from './session';

function describe({ entries }: Claim): string {
  const all = [...entries.values()].flat();
  return all
    .map(
      ({ position, state, lapses, jobs }) =>
        `@${position} ${state}${'!'.repeat(lapses)} [${idsOf(jobs)}]`,
    )
    .join(', ');
}

/** It stands for `PostgresTable`. */
export class ModelWaitingTable implements WaitingTable {
  /** By token, what PostgreSQL gave, whether or not the reply came. */
  readonly claims = new Map<string, Claim>();
  private tokens = 0;
  private unanswered?: string;

  constructor(
    private readonly session: Session,
    private readonly guard: Guard,
  ) {}

  async claim(wants: Want[], suspects: number): Promise<Claim> {
    const { session, unanswered } = this;
    const claim = await this.guard(async () => {
      if (unanswered) await ask(session, () => disclaim(session.database, unanswered));
      const token = (this.unanswered = `${session.process.name}/${(this.tokens += 1)}`);
      return ask(session, () => this.grant(token, wants, suspects));
    });
    this.unanswered = undefined;
    for (const entry of [...claim.entries.values()].flat())
      entry.jobs = entry.jobs.map((job) => inLane(job, laneOf(session.lanes(), job)));
    return claim;
  }

  renew(claims: EntryClaim[]): Promise<Renewal[]> {
    return this.ask(() => renew(this.session.database, claims, this.session.leaseMs));
  }

  noteStarts(token: string): Promise<void> {
    return this.ask(() => noteStarts(this.session.database, this.session, token));
  }

  async release(reports: Report[]): ReturnType<WaitingTable['release']> {
    const { session } = this;
    const { database, process, version } = session;
    const { records, isReady, isDue } = await this.ask(() => {
      for (const { releases, done } of reports)
        process.world.note(
          () => `${process.name} is done with [${done.join(' ')}]: ${JSON.stringify(releases)}`,
        );
      return release(database, reports, version);
    });
    if (isReady) session.emit('ready');
    if (isDue) session.emit('due');
    return records.map(viewOf);
  }

  settle(batch: Batch): Promise<Settlement> {
    return new BatchModel(this.session, this.guard, batch).settle();
  }

  runTask(...[job, attempt]: Parameters<WaitingTable['runTask']>): Promise<TaskResult> {
    return this.session.code.runTask(job, attempt);
  }

  runNotice(job: LaneJob): Submission[] {
    return this.session.code.runNotice(job);
  }

  private grant(token: string, wants: Want[], suspects: number): Claim {
    const { database } = this.session;
    const claim = new Claiming(database, this.session, token, suspects).claim(wants);
    if (claim.entries.size === 0) return claim;
    this.claims.set(token, claim);
    database.world.note(() => `${token} claims ${describe(claim)}`);
    return claim;
  }

  private ask<T>(work: () => T): Promise<T> {
    return this.guard(() => ask(this.session, work));
  }
}
