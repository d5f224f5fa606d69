import type { FieldDef } from 'pg';
import { markDriverError } from './errors';
import type { SwitchableClient } from './insides';
import { CustomQuery } from './insides';
import { parserOf } from './types';

export interface Reply {
  rows: Record<string, unknown>[];
  /** How many rows the statement gave or changed. */
  rowCount: number;
}

interface Step {
  text: string;
  values: unknown[];
  resolve(reply: Reply): void;
  reject(error: Error): void;
}

/**
 * Statements that are sent in one packet and answered in one. pg itself ends each query with a
 * Sync, so the server sends a reply and this process wakes for every query. That would double the
 * cost of a batch. If one statement fails, the statements after it fail too.
 */
export class RoundTrip extends CustomQuery<Reply[]> {
  private readonly steps: Step[] = [];
  private readonly replies: Reply[] = [];
  private columns: [name: string, parse: (text: string) => unknown][] = [];
  private received: Reply['rows'] = [];
  private unreadable?: Error;

  /** `values` are as pg's `prepareValue` gives them. */
  add(text: string, values: unknown[] = []): Promise<Reply> {
    return new Promise((resolve, reject) => this.steps.push({ text, values, resolve, reject }));
  }

  send(client: SwitchableClient): void {
    this.text = this.steps.map(({ text }) => text).join('; ');
    this.sendWith(client, (error) => this.end(error));
  }

  protected statements(): Step[] {
    return this.steps;
  }

  handleRowDescription({ fields }: { fields: FieldDef[] }): void {
    this.columns = fields.map(({ name, dataTypeID }) => [name, parserOf(dataTypeID)]);
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Record<string, unknown> = {};
    try {
      this.columns.forEach(([name, parse], index) => {
        const text = fields[index] as string | null;
        row[name] = text === null ? null : parse(text);
      });
    } catch (error) {
      this.unreadable ??= error as Error;
    }
    this.received.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const rowCount = Number(text.slice(text.lastIndexOf(' '))) || 0;
    if (!this.unreadable) this.replies.push({ rows: this.received, rowCount });
    this.received = [];
  }

  handleEmptyQuery(): void {
    this.handleCommandComplete({ text: '' });
  }

  handleReadyForQuery(): void {
    this.callback(this.unreadable ?? null, this.replies);
  }

  handleError(error: Error): void {
    this.callback(error);
  }

  private end(error: Error | null): void {
    if (error && error !== this.unreadable) markDriverError(error, {});
    this.steps.forEach((step, index) => {
      const reply = this.replies[index];
      if (reply) step.resolve(reply);
      else step.reject(error as Error);
    });
  }
}
