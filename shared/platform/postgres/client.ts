import type { QueryConfig, QueryResult } from 'pg';
import pg from 'pg';
import type { Callback } from './insides';
import { BaseClient, isQueryTimeout, onServerError, retire, socketOf } from './insides';
import { OWN_TYPES } from './types';
import { connectionAdvice } from './url';

const READ_ONLY = '25006';
export const SET_ISO = 'set datestyle = iso';

type Done = Callback<QueryResult>;

/** The client behind every pooled connection. */
export class PostgresClient extends BaseClient {
  /**
   * The statement that gives the session its own datestyle back. Undefined if that style is already
   * ISO.
   */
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
    // A read-only session stays so, even after the host name leads to a new primary or the setting
    // is turned off. So its connection is replaced.
    onServerError(this, ({ code, message }) => {
      if (code === READ_ONLY) retire(this, message);
    });
    return this;
  }

  override query(...args: unknown[]): Promise<QueryResult> {
    if (typeof args[1] === 'function') args[1] = this.closingOnTimeout(args[1] as Done);
    const [config, callback] = args as [QueryConfig & { isoTimes?: boolean }, Done?];
    if (!this.restoreStyle || !config.isoTimes) return super.query(...args);
    const reading = this.readInTurn(config);
    if (callback) reading.then((result) => callback(null, result), callback);
    return reading;
  }

  /**
   * After a `query_timeout`, pg keeps the connection, and the rollback that waits behind the slow
   * query may time out too. knex would then hand out a connection whose transaction is still open,
   * and nothing that the next caller wrote would ever be committed.
   */
  private closingOnTimeout(callback: Done): Done {
    return (error, result) => {
      if (isQueryTimeout(error)) {
        retire(this, 'A query timed out');
        socketOf(this).destroy();
      }
      callback(error, result);
    };
  }

  private async inspect(): Promise<void> {
    const text = `select pg_is_in_recovery() as standby, current_setting('datestyle') as style`;
    const { rows } = await super.query({ text, types: OWN_TYPES });
    const [{ standby, style }] = rows as [{ standby: boolean; style: string }];
    // A standby is refused even for reading, because its data may be stale.
    if (standby) throw new Error('DATABASE_URL leads to a read-only standby, not to the primary');
    if (!style.startsWith('ISO')) this.restoreStyle = `set datestyle = ${pg.escapeLiteral(style)}`;
  }

  private readInTurn(config: QueryConfig): Promise<QueryResult> {
    const reading = this.lastRead.then(async () => {
      await super.query(SET_ISO);
      try {
        return await super.query(config);
      } finally {
        // This fails only in a failed transaction, and the rollback then restores the style.
        await super.query(this.restoreStyle).catch(() => undefined);
      }
    });
    this.lastRead = reading.catch(() => undefined);
    return reading;
  }
}
