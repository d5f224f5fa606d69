import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Redis } from 'ioredis';
import type { Client } from 'pg';
import { extraMs } from './probe';

const SLOW_FLUSH_MS = 1;
const LEAST_MEASURED_MS = 0.9;

/** Makes the flushes of PostgreSQL and Redis slow on demand, as those of a cloud's disk are. */
export class Disk {
  /** For the servers' processes. */
  readonly env: Record<string, string> = {};
  /** Why flushes cannot be slowed on this machine, if they cannot. */
  readonly obstacle?: string;
  /** Not the rig's folder, which PostgreSQL's own user may not read. */
  private readonly folder = mkdtempSync(path.join(tmpdir(), 'keylane-disk-'));
  private readonly setting = path.join(this.folder, 'setting');

  constructor() {
    const library = path.join(this.folder, 'slow-flush.so');
    const source = path.join(__dirname, 'slow-flush.c');
    if (process.platform !== 'linux') this.obstacle = 'a slow disk needs Linux';
    else if (spawnSync('cc', ['-O2', '-shared', '-fPIC', '-o', library, source]).status !== 0) {
      this.obstacle = 'a slow disk needs a C compiler, as `cc`';
    } else {
      writeFileSync(this.setting, new Int32Array(1));
      for (const file of [this.folder, library, this.setting]) chmodSync(file, 0o755);
      this.env = { LD_PRELOAD: library, FLUSH_FILE: this.setting };
    }
  }

  async whileSlow<T>(work: () => Promise<T>): Promise<T> {
    this.set(SLOW_FLUSH_MS);
    return work().finally(() => this.set(0));
  }

  async stop(): Promise<void> {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private set(ms: number): void {
    writeFileSync(this.setting, Int32Array.of(ms * 1e6), { flag: 'r+' });
  }
}

export interface Flushes {
  postgresFlushMs: number;
  redisFlushMs?: number;
}

/** As a client sees it: what a durable write takes beyond a command that writes nothing. */
export async function measureFlushes(db: Client, redisUrl?: string): Promise<Flushes> {
  const emit = (commits: boolean) => () =>
    db.query(`select pg_logical_emit_message(${commits}, 'probe', '')`);
  const postgresFlushMs = await extraMs(emit(true), emit(false));
  if (!redisUrl) return { postgresFlushMs };
  const redis = new Redis(redisUrl);
  const redisFlushMs = await extraMs(
    () => redis.incr('probe'),
    () => redis.get('probe'),
  ).finally(() => redis.disconnect());
  return { postgresFlushMs, redisFlushMs };
}

export function slowDiskFaults(flushes: Flushes): string[] {
  return Object.values(flushes)
    .filter((ms) => ms < LEAST_MEASURED_MS)
    .map((ms) => `a flush of the slow disk took only ${ms.toFixed(2)} ms`);
}
