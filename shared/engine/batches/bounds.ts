import type { DatabaseError } from 'pg';
import type { Statement } from '../../platform/postgres/connect';
import type { Connection } from '../../platform/postgres/connection';
import type { Reply } from '../../platform/postgres/round-trip';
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
/**
 * A write with this many characters is sent at once. PostgreSQL then works on it while this process turns
 * further writes, the outcomes and the events into JSON. Once PostgreSQL is busy, another packet gains less.
 */
const SEND_AT_ONCE_CHARS = { first: 16 * 1024, later: 80 * 1024 };

/** What `begin_batch` found. */
export interface Begun {
  /** The process id of the connection in PostgreSQL, by which a slow statement can be cancelled. */
  backend: number;
  parkedIds: string[];
  parkedKeys: string[];
  /** One `sequence` number for each job that may be decided, drawn under the keys' locks. */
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
  readonly jobs: LaneJob[];
  private readonly fence: [owned: string[], epochs: string[], deciding: string[]];

  constructor(private readonly batch: Batch) {
    this.jobs = [...batch.run, ...batch.end.map(({ job }) => job), ...batch.park];
    const lanes = new Set(this.jobs.map(({ lane }) => lane));
    // A timer's job may belong to a lane that another worker owns, for which this worker has no epoch. A
    // batch with timers is therefore fenced by the epochs of all the lanes that this worker owns.
    const hasTimers = this.jobs.some(({ timer }) => timer);
    const owned = [...batch.epochs].filter(([lane]) => hasTimers || lanes.has(lane));
    const deciding = [...new Set(batch.run.map(({ lane }) => lane))];
    this.fence = [owned.map(([lane]) => lane), owned.map(([, epoch]) => epoch), deciding];
  }

  async begin(connection: Connection, family: Family, timeouts: Timeouts): Promise<Begun> {
    const { batch, jobs } = this;
    const { claim } = batch;
    // A batch from the waiting table locks no keys. Any new job on its keys is parked behind its jobs, so
    // no other batch can decide on those keys meanwhile.
    const keysOf = (some: LaneJob[]): string[] =>
      claim ? [] : [...new Set(some.flatMap((job) => job.keys))];
    const deciding = [...batch.run, ...batch.end.map(({ job }) => job)];
    const ids = jobs.map(({ id }) => id);
    const idempotencies = deciding.flatMap(({ idempotency }) => idempotency ?? []);
    const values = [
      ...[family.name, ...this.fence, stripesOf(family, keysOf(jobs)), keysOf(batch.run)],
      ...[claim?.position ?? null, claim?.token ?? null],
      ...[`{${ids.join()}}`, `{${idempotencies.join()}}`, deciding.length],
      ...[timeouts.idleMs, batch.lockWaitMs, timeouts.statementMs],
    ];
    const [, result] = await connection
      .sendAll([
        // BEGIN asks for READ COMMITTED, whatever the database's default is. The reads must see all that
        // was committed while this batch waited for its locks.
        BEGIN,
        {
          sql: 'select keylane.begin_batch(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) as begun',
          values,
        },
      ])
      .catch(rethrowFromFence);
    const [{ begun }] = result?.rows as [{ begun: Begun }];
    return { ...begun, known: begun.known.map(fromStored) };
  }

  /** Sends the writes, the fence and COMMIT. If any statement fails or cannot be made, nothing commits. */
  commit(connection: Connection, writes: Iterable<Statement | string>): Promise<Reply[]> {
    const sent: Promise<Reply[]>[] = [];
    let least = SEND_AT_ONCE_CHARS.first;
    for (const write of writes) {
      const sending = connection.sendAll([write]);
      // If a later write throws, nobody awaits this one, and its rejection must not end the process.
      sending.catch(() => undefined);
      sent.push(sending);
      if (charsOf(write) < least) continue;
      connection.flush();
      least = SEND_AT_ONCE_CHARS.later;
    }
    const end = { sql: 'select keylane.end_batch(?, ?, ?)', values: this.fence };
    sent.push(connection.sendAll([end, 'COMMIT']));
    return Promise.all(sent).then(
      (replies) => replies.flat(),
      (error: DatabaseError) => {
        // The database is no longer bound to these queues, which is no job's fault. The next transaction
        // gets the same error as it begins, and treats it as an outage.
        if (error.code === NOT_BOUND) throw new BatchError('lost', error.message);
        rethrowFromFence(error);
      },
    );
  }
}

function charsOf(write: Statement | string): number {
  const values = typeof write === 'string' ? [] : write.values;
  return values.reduce<number>(
    (sum, value) => sum + (typeof value === 'string' ? value.length : 0),
    0,
  );
}

function rethrowFromFence(error: unknown): never {
  const { code = '', message = '', detail } = error as Partial<DatabaseError>;
  const kind = ERROR_KINDS[code];
  throw kind ? new BatchError(kind, message, detail) : error;
}
