import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import type { JobEnding } from '../../../shared/engine/operations/operation';
import { EXPIRED } from '../../../shared/engine/operations/outcome';
import { sortJobs } from '../../../shared/engine/scheduling/batching';
import type { Batch, Epochs, LaneJob, Settlement } from '../../../shared/engine/scheduling/ports';
import { BatchError } from '../../../shared/engine/scheduling/ports';
import { waitsForDefinition } from '../../../shared/engine/scheduling/retries';
import { OPERATIONS } from '../deployment/operations';
import { idsOf, scriptOf } from '../jobs';
import { Outage } from '../world/process';
import { Transaction } from './locks';
import type { Decision, JobRecord } from './records';
import { KEY_REUSED, viewOf } from './records';
import type { Guard, Session } from './session';
import { send } from './session';

const KEY_WAIT_MS = 2000;
const BRIEF_MS = 1000;
const DEFAULT_TIMEOUT_MS = 20_000;

/** A job that the transaction decides. With an `imposed` ending, its code does not run. */
interface Case {
  job: LaneJob;
  imposed?: JobEnding;
  sequence: number;
}

function openJobsOf(cases: Case[]): LaneJob[] {
  return cases.filter(({ imposed }) => !imposed).map(({ job }) => job);
}

/** What the transaction read before any of the jobs' code ran. */
interface Begun {
  cases: Case[];
  park: LaneJob[];
  parkedIds: Set<string>;
  parkedKeys: string[];
  known: JobRecord[];
  /** Those of `known` that were withdrawn in their lane. */
  incomplete: JobRecord[];
  /** Absent if a row stayed locked. */
  counters?: Map<string, number>;
}

/**
 * One batch's transaction. It stands for engine/batches. Anything may happen between its two round
 * trips, and it writes back what it read in the first, as a user's code would. It never begins
 * the next batch ahead, since that must make no difference.
 */
export class BatchModel {
  private readonly transaction = new Transaction();
  private readonly jobs: LaneJob[];
  private readonly held: Epochs;

  constructor(
    private readonly session: Session,
    private readonly guard: Guard,
    private readonly batch: Batch,
  ) {
    const jobs = (this.jobs = [...batch.run, ...batch.park, ...batch.end.map(({ job }) => job)]);
    this.held = new Map(
      [...batch.epochs].filter(([lane]) => jobs.some((job) => job.timer || job.lane === lane)),
    );
  }

  async settle(): Promise<Settlement> {
    const { session, batch } = this;
    const { begun, made } = await session.connections.use(() => this.transact());
    const records = [...begun.known, ...made];
    const pending = records.filter(
      ({ job, ending, withdrawn }) =>
        !batch.parkSettled &&
        ending.status !== 'failed' &&
        !withdrawn &&
        !begun.parkedIds.has(job.id),
    );
    const failing = session.code.afterCommit(pending.map(({ job }) => job));
    const unfinished = this.jobs
      .filter(({ id }) => failing.includes(id))
      .map((job) => ({ job, error: 'The work after its commit failed' }));
    return { final: records.map(viewOf), parkedKeys: begun.parkedKeys, unfinished };
  }

  private async transact(): Promise<{ begun: Begun; made: JobRecord[] }> {
    const { session, batch } = this;
    let begun: Begun | undefined;
    try {
      const read = (begun = await this.guard(() => send(session, () => this.begin())));
      const decisions = await this.decide(read);
      const { made, isReady } = await send(session, () => this.commit(read, decisions));
      if (isReady) session.emit('ready');
      return { begun, made };
    } catch (error) {
      session.process.world.note(
        () => `${session.process.name} cannot settle [${idsOf(batch.run)}]: ${String(error)}`,
      );
      session.database.locks.end(this.transaction);
      throw begun && error instanceof Outage ? new BatchError('blocked', error.message) : error;
    }
  }

  private checkLanes(): void {
    this.session.database.checkLanes(
      this.held,
      this.batch.run.map(({ lane }) => lane),
    );
  }

  private async begin(): Promise<Begun> {
    const { session, batch, transaction } = this;
    const { locks, table } = session.database;
    if (batch.claim) {
      const row = table.rows.get(batch.claim.position);
      if (row?.claim !== batch.claim.token || row.state !== 'claimed')
        throw new BatchError('lost', 'lost');
    } else this.checkLanes();
    const fences = batch.claim ? [batch.claim.token] : this.held.keys();
    locks.begin(transaction, ['worker', session.process.name, ...fences]);

    const keys = batch.claim ? [] : [...new Set(this.jobs.flatMap((job) => job.keys))];
    if (
      !(await locks.take(
        transaction,
        keys.map((key) => `key ${key}`),
        KEY_WAIT_MS,
      ))
    )
      throw new Outage('Its keys stayed locked');
    const begun = this.read(keys.filter((key) => batch.run.some((job) => job.keys.includes(key))));
    // A ledger's read is sent before the worker knows which of the jobs are still open.
    const reading = batch.run.some(({ type }) => OPERATIONS[type]?.ledger)
      ? batch.run
      : openJobsOf(begun.cases);
    const rows = reading.flatMap((job) => (scriptOf(job).locksNothing ? [] : job.keys));
    if (
      await locks.take(
        transaction,
        rows.map((key) => `row ${key}`),
        batch.lockWaitMs,
      )
    )
      begun.counters = new Map(session.database.counters);
    return begun;
  }

  private read(keys: string[]): Begun {
    const { batch, jobs } = this;
    const { table, records } = this.session.database;
    const parked = batch.claim ? [] : jobs.filter(({ id }) => table.rowOfJob.has(id));
    const parkedIds = new Set(parked.map(({ id }) => id));
    const known = jobs.flatMap(({ id }) => records.byId.get(id) ?? []);
    const incomplete = known.filter((record) => record.incomplete);
    const lacksInput = ({ id }: LaneJob): boolean =>
      incomplete.some(({ job, ending }) => job.id === id && ending.status === 'failed');
    const parkedKeys = [
      ...keys.filter((key) => table.lines.has(key)),
      ...batch.run.filter(lacksInput).flatMap((job) => job.keys),
    ];
    const settledIds = new Set(known.map(({ job }) => job.id));
    const { run, park, end } = sortJobs(batch, { settledIds, parkedIds, parkedKeys });
    const cases = this.casesOf([...run.map((job) => ({ job })), ...end]);
    return { cases, park, parkedIds, parkedKeys, known, incomplete };
  }

  private casesOf(deciding: { job: LaneJob; ending?: JobEnding }[]): Case[] {
    const { records, world } = this.session.database;
    return deciding.map(({ job, ending }, index) => {
      const { idempotency, expiresAt = Infinity } = job;
      const isRepeat =
        idempotency !== undefined &&
        (records.usedKeys.has(idempotency) ||
          deciding.slice(0, index).some((earlier) => earlier.job.idempotency === idempotency));
      const imposed = ending ?? (expiresAt <= world.now ? EXPIRED : undefined);
      return { job, imposed: isRepeat ? KEY_REUSED : imposed, sequence: records.nextSequence() };
    });
  }

  private async decide({ cases, counters }: Begun): Promise<Decision[]> {
    const { session, batch } = this;
    if (!counters) throw new BatchError('blocked', 'A row is locked');
    const open = openJobsOf(cases);
    const limits = batch.run.map(({ type }) => OPERATIONS[type]?.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const limitMs = Math.min(batch.brief ? BRIEF_MS : Infinity, ...limits) + batch.lockWaitMs;
    const endings = open.length > 0 ? await session.code.decide(open, limitMs) : [];
    return cases.map(({ job, imposed, sequence }) => ({
      job,
      ending: imposed ?? (endings.shift() as JobEnding),
      sequence,
      withdrawn: imposed === EXPIRED,
    }));
  }

  private commit(begun: Begun, decisions: Decision[]): { made: JobRecord[]; isReady: boolean } {
    const { session, batch, transaction } = this;
    const { database } = session;
    const { table, records } = database;
    if (transaction.isOver) throw new Outage('The connection was ended');
    if (this.hasLostRace(begun, decisions)) throw new BatchError('blocked', 'Another was first');
    this.checkLanes();

    const counters = begun.counters as Map<string, number>;
    for (const { job, ending } of decisions) {
      for (const key of ending.status === 'succeeded' ? job.keys : []) {
        counters.set(key, (counters.get(key) ?? 0) + 1);
        database.counters.set(key, counters.get(key) as number);
      }
    }
    const readyBefore = table.parkedReady;
    for (const record of begun.incomplete) records.complete(record);
    const made = decisions.map((decision) => records.add(decision));
    if (!batch.claim)
      database.dropTimers(this.jobs.filter(({ timer }) => timer).map(({ id }) => id));
    if (begun.park.length > 0)
      database.world.note(() => `${session.process.name} parks ${idsOf(begun.park)}`);
    table.park(begun.park, {
      errorOf: (type) => (session.isServed(type) ? undefined : waitsForDefinition(type)),
      lapses: batch.parkAsSuspects ? SUSPECT_AFTER_LAPSES - 1 : 0,
    });
    database.locks.end(transaction);
    return { made, isReady: table.parkedReady > readyBefore };
  }

  /** What the unique indexes would turn away. */
  private hasLostRace({ park, incomplete }: Begun, decisions: Decision[]): boolean {
    const { table, records } = this.session.database;
    const isTaken = ({ job, ending }: Decision): boolean =>
      records.byId.has(job.id) || (ending !== KEY_REUSED && records.usedKeys.has(job.idempotency));
    return (
      decisions.some(isTaken) ||
      park.some(({ id }) => table.rowOfJob.has(id)) ||
      incomplete.some((record) => !record.incomplete)
    );
  }
}
