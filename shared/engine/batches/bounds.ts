import type { DatabaseError } from 'pg';
import type { Statement } from '../../platform/postgres/connect';
import type { Connection } from '../../platform/postgres/connection';
import { BEGIN } from '../../platform/postgres/transaction';
import type { JobRecord } from '../jobs/records';
import { fromStored } from '../jobs/records';
import type { Family } from '../routing/lanes';
import { stripesOf } from '../routing/lanes';
import type { Batch, BatchErrorKind, LaneJob } from '../scheduling/ports';
import { BatchError } from '../scheduling/ports';

const ERROR_KINDS: Record<string, BatchErrorKind> = {
  KL001: 'fenced',
  KL002: 'paused',
  KL003: 'lost',
};
const NOT_BOUND = 'KL004';
/** PostgreSQL then starts on the ledger's writes while the outcomes and events are put into JSON. */
const OVERLAP_FROM_JOBS = 50;

/** What `begin_batch` found. */
export interface Begun {
  backend: number;
  parkedIds: string[];
  parkedKeys: string[];
  /** One for each job that may be decided, drawn under the keys' locks. */
  sequences: number[];
  /** Jobs already settled under one of the ids or idempotency keys. */
  known: JobRecord[];
}

export interface Timeouts {
  idleMs: number;
  statementMs: number;
}

/** The statements that begin and end one batch's transaction. */
export class BatchBounds {
  private readonly jobs: LaneJob[];
  private readonly fence: [held: string, deciding: string[]];

  constructor(private readonly batch: Batch) {
    this.jobs = [...batch.run, ...batch.end.map(({ job }) => job), ...batch.park];
    const lanes = new Set(this.jobs.map(({ lane }) => lane));
    // A timer may belong to another worker's lane. It is fenced by all the lanes that this one has.
    const hasTimers = this.jobs.some(({ timer }) => timer);
    const held = Object.fromEntries(
      [...batch.epochs].filter(([lane]) => hasTimers || lanes.has(lane)),
    );
    this.fence = [JSON.stringify(held), [...new Set(batch.run.map(({ lane }) => lane))]];
  }

  async begin(connection: Connection, family: Family, timeouts: Timeouts): Promise<Begun> {
    const { batch, jobs } = this;
    const { claim } = batch;
    // A parked job needs no lock on its keys: whatever else comes for them is parked behind it.
    const keys = claim ? [] : [...new Set(jobs.flatMap((job) => job.keys))];
    const deciding = [...batch.run, ...batch.end.map(({ job }) => job)];
    const ids = jobs.map(({ id }) => id);
    const idempotencies = deciding.flatMap(({ idempotency }) => idempotency ?? []);
    const values = [
      ...[family.name, ...this.fence, stripesOf(family, keys), keys],
      ...[claim?.position ?? null, claim?.token ?? null],
      ...[`{${ids.join()}}`, `{${idempotencies.join()}}`, deciding.length],
      ...[timeouts.idleMs, batch.lockWaitMs, timeouts.statementMs],
    ];
    const [, result] = await connection
      .sendAll([
        // Whatever the database's default: reads must see what committed before the locks came.
        BEGIN,
        {
          sql: 'select keylane.begin_batch(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) as begun',
          values,
        },
      ])
      .catch(rethrowFromFence);
    const [{ begun }] = result?.rows as [{ begun: Begun }];
    return { ...begun, known: begun.known.map(fromStored) };
  }

  get isLarge(): boolean {
    return this.jobs.length >= OVERLAP_FROM_JOBS;
  }

  /** If any statement fails, nothing commits. It throws at once if one cannot be sent. */
  commit(
    connection: Connection,
    writes: (Statement | string)[],
    records: () => Statement[],
  ): Promise<void> {
    const end = { sql: 'select keylane.end_batch(?, ?)', values: this.fence };
    const writing = connection.sendAll(writes);
    if (this.isLarge) connection.flush();
    // If `records` throws, nobody awaits it.
    writing.catch(() => undefined);
    const ending = connection.sendAll([...records(), end, 'COMMIT']);
    return Promise.all([writing, ending]).then(
      () => undefined,
      (error: DatabaseError) => {
        // It is no job's doing. The next transaction meets it as an outage.
        if (error.code === NOT_BOUND) throw new BatchError('lost', error.message);
        rethrowFromFence(error);
      },
    );
  }
}

function rethrowFromFence(error: unknown): never {
  const { code = '', message = '', detail } = error as Partial<DatabaseError>;
  const kind = ERROR_KINDS[code];
  throw kind ? new BatchError(kind, message, detail) : error;
}
