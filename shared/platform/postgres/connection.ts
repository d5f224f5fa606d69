import type { Socket } from 'node:net';
import type { DatabaseError, QueryConfig, QueryResult } from 'pg';
import { withDeadline } from '../pacing/waits';
import { SET_ISO } from './client';
import type { Database, Sql, Statement } from './connect';
import { markDriverError } from './errors';
import type { KnexClient, SwitchableClient } from './insides';
import { asOneStatement, knexClientOf, prepareValue, retire, socketOf } from './insides';
import type { Reply } from './round-trip';
import { RoundTrip } from './round-trip';

const ROLLBACK_DEADLINE_MS = 2000;
const IN_FAILED_TRANSACTION = '25P02';
const ENDED = 'The transaction has ended';

export { prepareValue };

type PooledClient = SwitchableClient & { restoreStyle?: string };

/** A connection from the pool whose statements do not wait for each other's replies. */
export class Connection implements Sql {
  private readonly socket: Socket;
  private readonly silenceLimitMs: number;
  private released = false;
  /** The statements that were asked for in this turn of the event loop, and are not sent yet. */
  private next?: RoundTrip;
  private lastError?: Error;

  private constructor(
    private readonly pool: KnexClient,
    readonly client: PooledClient,
  ) {
    this.socket = socketOf(client);
    this.silenceLimitMs = this.socket.timeout ?? 0;
  }

  static async acquire(db: Database): Promise<Connection> {
    const pool = knexClientOf(db);
    return new Connection(pool, await pool.acquireConnection());
  }

  /** For reads that every request makes. Through knex they would cost twice as much. */
  static async using<T>(db: Database, read: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await Connection.acquire(db);
    try {
      return await read(connection);
    } finally {
      await connection.release();
    }
  }

  /**
   * Raises the time for which the connection may be silent, for statements that are allowed to take
   * longer.
   */
  allowSilence(ms: number): void {
    if (this.silenceLimitMs > 0) this.socket.setTimeout(Math.max(ms, this.silenceLimitMs));
  }

  /** For a user's statement, whose rows are read as pg would read them. */
  raw(sql: string, values: readonly unknown[]): Promise<QueryResult> {
    return this.send(asOneStatement(this.prepare({ sql, values })));
  }

  async read(statement: Statement): Promise<Reply> {
    const { text, values } = this.prepare(statement);
    const { restoreStyle } = this.client;
    const trip = this.trip();
    if (!restoreStyle) return trip.add(text, values);
    const steps = [trip.add(SET_ISO), trip.add(text, values), trip.add(restoreStyle)] as const;
    return (await Promise.all(steps))[1];
  }

  /**
   * Sends the statements in one round trip. A string has no values, and may hold several
   * statements. Its reply is that of its last statement.
   */
  sendAll(statements: (Statement | string)[]): Promise<Reply[]> {
    // All values are prepared first, so that a bad value throws before anything is sent. Otherwise
    // one statement could be left out, and the COMMIT after it would still be sent.
    const queries = statements.map((each) =>
      typeof each === 'string' ? each : this.prepare(each),
    );
    const trip = this.trip();
    return Promise.all(
      queries.map(async (each) => {
        if (typeof each !== 'string') return trip.add(each.text, each.values);
        return (await Promise.all(each.split(';').map((text) => trip.add(text)))).at(-1) as Reply;
      }),
    );
  }

  /** Sends what has been asked for, without waiting for the end of this turn. */
  flush(): void {
    if (!this.next) return;
    this.client.pipeline = true;
    this.next.send(this.client);
    this.next = undefined;
  }

  /**
   * Runs `undo`, and gives the connection back to the pool. If `undo` fails or gets no answer, it
   * closes the connection and gives false.
   */
  async release(undo?: string): Promise<boolean> {
    this.flush();
    const undoing =
      undo === undefined
        ? undefined
        : withDeadline(this.send({ text: undo }), ROLLBACK_DEADLINE_MS, 'PostgreSQL');
    this.released = true;
    const answered = await Promise.resolve(undoing).then(
      () => true,
      () => false,
    );
    if (!answered) {
      retire(this.client, 'It did not roll back');
      this.socket.destroy();
    }
    this.client.pipeline = false;
    this.allowSilence(0);
    await this.pool.releaseConnection(this.client);
    return answered;
  }

  private prepare({ sql, values }: Statement): { text: string; values: unknown[] } {
    return {
      text: this.pool.positionBindings(sql),
      values: values.map((value) => prepareValue(value)),
    };
  }

  private trip(): RoundTrip {
    if (this.released) throw new Error(ENDED);
    if (!this.next) process.nextTick(() => this.flush());
    return (this.next ??= new RoundTrip());
  }

  private send(query: QueryConfig): Promise<QueryResult> {
    if (this.released) return Promise.reject(new Error(ENDED));
    if (!this.socket.writableCorked) {
      this.socket.cork();
      process.nextTick(() => this.socket.uncork());
    }
    this.flush();
    this.client.pipeline = true;
    return this.client.query(query).catch((error: Error) => {
      markDriverError(error, {});
      // Statements that were sent together fail together, and only the first says why.
      if ((error as DatabaseError).code !== IN_FAILED_TRANSACTION) this.lastError = error;
      throw this.lastError ?? error;
    });
  }
}
