/**
 * All that Keylane uses of pg and knex beyond their public interfaces. Both are pinned to one
 * version for that reason, and insides.test.ts tries each assumption that is made here.
 */
import type { Socket } from 'node:net';
import type { Knex } from 'knex';
import type { DatabaseError, FieldDef, QueryConfig, QueryResult } from 'pg';
import pg from 'pg';

export type Callback<Result> = (error: Error | null, result?: Result) => void;

/** pg's client without its overloads, which cannot be overridden. */
export const BaseClient = pg.Client as unknown as new (config: object) => {
  connection: pg.Connection;
  connect(): Promise<unknown>;
  end(): Promise<void>;
  query(...args: unknown[]): Promise<QueryResult>;
};

type Wired = Pick<pg.Client, 'connection'>;

/** pg reads `pipeline` anew for each query, so it may be changed on an open client. */
export type SwitchableClient = Omit<pg.Client, 'pipeline'> & { pipeline: boolean };

export function socketOf(client: Wired): Socket {
  return client.connection.stream as Socket;
}

/** Hears of every error that the server sends, whichever query it belongs to. */
export function onServerError(client: Wired, listener: (error: DatabaseError) => void): void {
  client.connection.on('errorMessage', listener);
}

/** pg has stopped waiting because of `query_timeout`. The server still runs the query. */
export function isQueryTimeout(error: Error | null): boolean {
  return error?.message === 'Query read timeout';
}

/** The server then refuses a text that holds several statements, even if it has no values. */
export function asOneStatement(config: QueryConfig): QueryConfig {
  return { ...config, queryMode: 'extended' } as QueryConfig;
}

/** Gives the text or bytes that pg would send for a value. */
export const prepareValue = (
  pg as unknown as { utils: { prepareValue: (value: unknown) => unknown } }
).utils.prepareValue;

export function parseArray(text: string, parseEntry: (text: string) => unknown): unknown[] {
  const parser = pg.types.arrayParser as unknown as {
    create(text: string, parse: typeof parseEntry): { parse(): unknown[] };
  };
  return parser.create(text, parseEntry).parse();
}

/**
 * A query that writes its own messages to the server. pg calls the `handle…` methods as the replies
 * arrive. In pipeline mode pg takes such a query only if it extends pg's own.
 */
export abstract class CustomQuery<Result> extends pg.Query {
  /** Only instrumentation reads this. The server gets what `submit` writes. */
  declare text: string;
  /**
   * pg sets this to the callback that was given to `client.query`, and it must be called at the
   * end. That call stops the timer of `query_timeout`, and ends an instrumentation's span.
   */
  declare protected callback: Callback<Result>;

  constructor() {
    // To add an SQL comment, OpenTelemetry replaces a query by a plain copy, which has none of the
    // methods. It leaves a query with a name alone, and "" is the name of the unnamed statement.
    super({ name: '', text: '' });
  }

  protected abstract statements(): readonly { text: string; values: unknown[] }[];
  abstract handleRowDescription(message: { fields: FieldDef[] }): void;
  abstract handleDataRow(message: { fields: (string | null)[] }): void;
  abstract handleCommandComplete(message: { text: string }): void;
  abstract handleEmptyQuery(): void;
  /** pg ends a query with one of these two. After an error, it does not call the first. */
  abstract handleReadyForQuery(): void;
  abstract handleError(error: Error): void;

  /** Writes all the statements in one packet, and one Sync after the last. */
  override submit = (connection: pg.Connection): void => {
    connection.stream.cork();
    for (const { text, values } of this.statements()) {
      connection.parse({ name: '', text, types: [] }, true);
      connection.bind({ values: values as string[] }, true);
      connection.describe({ type: 'P' }, true);
      connection.execute({}, true);
    }
    connection.sync();
    connection.stream.uncork();
  };

  protected sendWith(client: SwitchableClient, callback: Callback<Result>): void {
    // pg's types leave out the callback that may follow a query object.
    void (client as unknown as InstanceType<typeof BaseClient>).query(this, callback);
  }
}

export interface KnexClient {
  /** knex opens each connection with `new driver.Client(…)`. */
  driver: object;
  /** The pool reads `max` anew whenever it could grow. */
  pool?: { max: number; numUsed(): number; numFree(): number };
  /** All that knex runs gets its connection from this method. */
  acquireConnection(): Promise<SwitchableClient>;
  releaseConnection(client: SwitchableClient): Promise<void>;
  /** Turns each `?` into `$1`, `$2` and so on. */
  positionBindings(sql: string): string;
}

export function knexClientOf(db: Knex): KnexClient {
  return db.client as KnexClient;
}

/** Tells knex to close the connection and not to hand it out again. */
export function retire(client: Wired, why: string): void {
  Object.assign(client, { __knex__disposed: why });
}
