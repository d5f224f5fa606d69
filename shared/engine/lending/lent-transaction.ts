import type { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ClientBase, PoolClient, QueryConfig, QueryResult, Submittable } from 'pg';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { databaseErrorKind, markDriverError } from '../../platform/postgres/errors';
import { controlOf, splitIfControlled } from './statements';
import { tolerateUnhandled } from './stray-errors';

const SAVEPOINT = 'keylane_nested';
// These messages are thrown as TypeErrors, because any other error that passes through the driver counts as
// an outage.
const MUST_NOT_END =
  'An operation must not commit or roll back; return reject(…) to undo its writes';
const OVERLAPPING =
  "One of two transactions that were open at once on the job's client was rolled back; run them in turn";
const NOT_AWAITED =
  'The operation returned while one of its queries was still under way; await all that it starts';

type Callback = (error: unknown, result?: unknown) => void;
type Stream = Submittable & EventEmitter & { text?: string; cursor?: { text?: string } };

function refuseToEnd(): never {
  throw new TypeError(MUST_NOT_END);
}

function emptyResult(command: string): QueryResult {
  return { command, rowCount: null, oid: 0, rows: [], fields: [] };
}

/**
 * Whether Keylane's time limits or an outage stopped the query. Such an error says nothing about the job,
 * so the job must not get an outcome even if the user's code catches the error.
 */
function isCutShort(error: unknown): boolean {
  const { routine } = error as { routine?: string };
  return routine === 'ProcessInterrupts' || (!routine && databaseErrorKind(error) === 'outage');
}

/**
 * The batch's transaction, as it is lent to a user's code. The code's BEGIN, COMMIT and ROLLBACK act on a
 * savepoint, so none of its writes can commit without the job's outcome. No query can be sent once the code
 * has returned.
 */
export class LentTransaction {
  /** For Drizzle, Kysely or plain SQL. */
  readonly client: PoolClient;
  private state: 'starting' | 'open' | 'returned' | 'abandoned' = 'starting';
  /**
   * The latest query. Queries run one at a time, so each is checked against the state that the query before
   * it left.
   */
  private last: Promise<unknown> = Promise.resolve();
  private underWay = 0;
  private depth = 0;
  /**
   * True if two of the user's transactions have been open at once. A ROLLBACK could then belong to either
   * of them.
   */
  private overlapped = false;
  private lastError?: Error;
  /** An error that `run` throws at the end, even if the user's code has caught it. */
  private fault?: Error;

  private readonly trx: Promise<Transaction>;

  constructor(
    db: Database,
    private readonly real: ClientBase,
  ) {
    const own: Record<PropertyKey, unknown> = {
      query: this.query.bind(this),
      // A query builder may try to release, open or close the connection. It is Keylane's, so those calls
      // do nothing.
      release: () => undefined,
      connect: () => Promise.resolve(this.client),
      end: () => Promise.resolve(),
      setTypeParser() {
        throw new TypeError('A type parser would outlive the job; give `types` with the query');
      },
    };
    this.client = new Proxy(real, {
      get: (target, name): unknown =>
        Object.hasOwn(own, name) ? own[name] : Reflect.get(target, name),
    }) as PoolClient;
    this.trx = db.transaction({ connection: this.client });
  }

  /**
   * Runs the user's code. Resolves only if the code awaited all its queries, and none of them set `fault`.
   */
  async run<T>(work: (trx: Transaction) => Promise<T>): Promise<T> {
    const trx = await this.trx;
    if (this.state === 'starting') this.state = 'open';
    const guarded = new Proxy(trx, {
      get: (target, name): unknown =>
        name === 'commit' || name === 'rollback' ? refuseToEnd : Reflect.get(target, name),
    });
    const [ending] = await Promise.allSettled([(async () => work(guarded))()]);
    if (this.state === 'open') this.state = 'returned';
    // knex takes a few asynchronous steps before a query reaches the connection. Wait for those, so that a
    // query which the code did not await is noticed.
    await nextTurn();
    const notAwaited = this.underWay > 0;
    await this.last;
    if (this.fault) throw this.fault;
    if (ending.status === 'rejected') throw ending.reason;
    if (notAwaited) throw new TypeError(NOT_AWAITED);
    return ending.value;
  }

  /** Throws the error that the user's code caught, if that left the transaction unable to commit. */
  async assertCanCommit(): Promise<void> {
    const { lastError } = this;
    if (lastError) await this.real.query('select').catch(() => Promise.reject(lastError));
  }

  /**
   * Refuses all further queries. It is called when the batch has failed or timed out, and the user's code
   * may still be running.
   */
  abandon(): void {
    this.state = 'abandoned';
  }

  private query(
    config: string | QueryConfig | Stream,
    values?: unknown,
    callback?: Callback,
  ): unknown {
    const done = typeof values === 'function' ? (values as Callback) : callback;
    if (typeof config === 'object' && 'submit' in config) {
      // The user's code may finish reading a stream before the connection is done with it. So `run` waits
      // for the stream, but the count of 0 keeps it from being reported as a query that was not awaited.
      this.inTurn(() => this.stream(config), 0).catch(
        (error) => config.listenerCount('error') > 0 && config.emit('error', error),
      );
      return config;
    }
    const given = typeof config === 'string' ? { text: config } : config;
    // The query's name is dropped, because a named prepared statement would outlive the job.
    const query = {
      ...given,
      name: undefined,
      values: Array.isArray(values) ? values : given.values,
    };
    const result =
      this.state === 'starting'
        ? Promise.resolve(emptyResult('BEGIN'))
        : this.inTurn(() => this.send(query));
    if (!done) return result;
    result.then((value) => done(null, value), done);
    return undefined;
  }

  private inTurn<T>(send: () => Promise<T>, count = 1): Promise<T> {
    this.underWay += count;
    const sending = this.last.then(() => {
      if (this.state !== 'open') throw new TypeError("The job's transaction has ended");
      return send();
    });
    this.last = sending.catch(() => undefined);
    return new Promise((resolve, reject) => {
      void Promise.allSettled([sending]).then(([result]) => {
        // The user's code has returned without awaiting this query. The promise is left pending, because an
        // unhandled rejection would end the process.
        if (this.state === 'returned') return;
        this.underWay -= count;
        if (result.status === 'fulfilled') return resolve(result.value);
        tolerateUnhandled(result.reason as Error);
        reject(result.reason as Error);
      });
    });
  }

  private async send(query: QueryConfig): Promise<QueryResult | QueryResult[]> {
    const statements = splitIfControlled(query.text);
    if (!statements) return this.sendOne(query);
    const results: QueryResult[] = [];
    // In extended mode, PostgreSQL refuses a text with two statements. So a COMMIT cannot slip through even
    // if the text was split wrongly.
    for (const text of statements)
      results.push(await this.sendOne({ ...query, text, queryMode: 'extended' } as QueryConfig));
    return results.length > 1 ? results : (results[0] ?? emptyResult(''));
  }

  private async sendOne(query: QueryConfig): Promise<QueryResult> {
    const control = controlOf(query.text);
    if (!control) return this.sendUnchanged(query);
    if (control === 'forbidden' || (control === 'rollback' && this.depth === 0)) {
      const isolation = /^\W*(begin|start)/i.test(query.text);
      throw (this.fault ??= new TypeError(
        isolation ? "An operation cannot change its transaction's isolation level" : MUST_NOT_END,
      ));
    }
    if (control === 'rollback' && this.overlapped)
      throw (this.fault ??= new TypeError(OVERLAPPING));
    if (control === 'begin') {
      this.overlapped = this.depth > 0;
      await this.sendUnchanged({ text: `savepoint ${SAVEPOINT}` });
      this.depth += 1;
    } else if (this.depth > 0) {
      const undo = control === 'rollback' ? `rollback to ${SAVEPOINT}; ` : '';
      await this.sendUnchanged({ text: `${undo}release ${SAVEPOINT}` });
      this.depth -= 1;
    }
    return emptyResult(control.toUpperCase());
  }

  private async sendUnchanged(query: QueryConfig): Promise<QueryResult> {
    try {
      if (this.state === 'abandoned') throw new TypeError("The job's transaction has ended");
      return await this.real.query(query);
    } catch (thrown) {
      const error = thrown as Error & { code?: string };
      markDriverError(error, {});
      if (error.code !== '25P02') this.lastError = error;
      if (isCutShort(error)) this.fault ??= error;
      throw error;
    }
  }

  /**
   * Starts a cursor or a COPY. The empty query that follows resolves once the stream has freed the
   * connection.
   */
  private stream(stream: Stream): Promise<void> {
    const text = stream.text ?? stream.cursor?.text ?? '';
    if (controlOf(text) || splitIfControlled(text))
      throw (this.fault ??= new TypeError(MUST_NOT_END));
    this.real.query(stream);
    return this.sendUnchanged({ text: '' }).then(() => undefined);
  }
}
