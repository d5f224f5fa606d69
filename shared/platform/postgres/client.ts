import type { DatabaseError, QueryConfig, QueryResult } from 'pg';
import pg from 'pg';
import { OWN_TYPES } from './types';
import { connectionAdvice } from './url';

const READ_ONLY = '25006';
export const SET_ISO = 'set datestyle = iso';

type Callback = (error: unknown, result?: QueryResult) => void;

/** pg's client without its overloads, which cannot be overridden. */
const Base = pg.Client as unknown as new (config: object) => {
  connection: pg.Connection;
  connect(): Promise<unknown>;
  end(): Promise<void>;
  query(...args: unknown[]): Promise<QueryResult>;
};

/** The client behind every pooled connection. */
export class PostgresClient extends Base {
  /** Tells knex to close it and not hand it out again. */
  __knex__disposed?: unknown;
  /** Gives the session its own datestyle back. Undefined where that is ISO already. */
  restoreStyle?: string;
  private lastRead: Promise<unknown> = Promise.resolve();

  override async connect(): Promise<this> {
    try {
      await super.connect();
      await this.inspect();
    } catch (thrown) {
      void this.end();
      const error = thrown as Error;
      const advice = connectionAdvice(error);
      if (advice) error.message = `${error.message}. ${advice}`;
      throw error;
    }
    // A session stays read-only after its database's name leads elsewhere or the setting is lifted.
    this.connection.on('errorMessage', ({ code, message }: DatabaseError) => {
      if (code === READ_ONLY) this.__knex__disposed = message;
    });
    return this;
  }

  override query(...args: unknown[]): Promise<QueryResult> {
    if (!this.restoreStyle) return super.query(...args);
    const [config, callback] = args as [QueryConfig & { isoTimes?: boolean }, Callback?];
    if (!config.isoTimes) return super.query(...args);
    const reading = this.readInTurn(config);
    if (callback) reading.then((result) => callback(null, result), callback);
    return reading;
  }

  private async inspect(): Promise<void> {
    const text = `select pg_is_in_recovery() as standby, current_setting('datestyle') as style`;
    const { rows } = await super.query({ text, types: OWN_TYPES });
    const [{ standby, style }] = rows as [{ standby: boolean; style: string }];
    // Its reads would be stale, too.
    if (standby) throw new Error('DATABASE_URL leads to a read-only standby, not to the primary');
    if (!style.startsWith('ISO')) this.restoreStyle = `set datestyle = ${pg.escapeLiteral(style)}`;
  }

  private readInTurn(config: QueryConfig): Promise<QueryResult> {
    const reading = this.lastRead.then(async () => {
      await super.query(SET_ISO);
      try {
        return await super.query(config);
      } finally {
        // It fails only in a failed transaction, whose rollback restores the style.
        await super.query(this.restoreStyle).catch(() => undefined);
      }
    });
    this.lastRead = reading.catch(() => undefined);
    return reading;
  }
}
