import type { LaneMap } from '../../../shared/engine/routing/lanes';
import type { UserCode } from '../deployment/user-code';
import type { Process } from '../world/process';
import type { Claimant } from './claims';
import type { Database } from './database';

/** What the models of the two adapters need of their worker. */
export interface Session extends Claimant {
  process: Process;
  database: Database;
  connections: Connections;
  code: UserCode;
  /** The lanes as this worker last saw them. */
  lanes(): LaneMap;
  /** Whether any live worker has the operation. */
  isServed(type: string): boolean;
  /** A transaction has added jobs that may run at once. */
  emit(news: 'ready' | 'due'): void;
}

/** Runs the steps whose failure means an outage. */
export type Guard = <T>(step: () => Promise<T>) => Promise<T>;

/** A worker's pool of connections. */
export class Connections {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async use<T>(work: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free -= 1;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.free += 1;
    }
  }
}

/** One round trip on a connection that the caller has. */
export function send<T>({ process, database }: Session, work: () => T | Promise<T>): Promise<T> {
  return process.call(() => {
    database.assertUp();
    return work();
  });
}

/** One round trip on a connection from the pool. */
export function ask<T>(session: Session, work: () => T): Promise<T> {
  return session.connections.use(() => send(session, work));
}
