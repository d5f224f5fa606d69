import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { percentile } from '../load/plan';
import { figure } from '../report/results';
import type { Rig } from './rig';

const FLUSHES = 100;

/** A lock is held for one flush a sale, so this sets the pace of most contenders. */
function flushMs(folder: string): number {
  const file = openSync(path.join(folder, 'flush'), 'w');
  const times = Array.from({ length: FLUSHES }, () => {
    const start = performance.now();
    writeSync(file, Buffer.alloc(8192), 0, 8192, 0);
    fdatasyncSync(file);
    return performance.now() - start;
  });
  closeSync(file);
  return percentile(times, 0.5);
}

export async function describeMachine(rig: Rig): Promise<string> {
  const [postgres] = await rig.database.query<{ server_version: string }>('show server_version');
  const redis = await rig.redis();
  const info = String(await redis.command('INFO', 'server'));
  await redis.stop();
  return [
    `${os.availableParallelism()} ${os.arch()} cores (${os.cpus()[0]?.model})`,
    `${Math.round(os.totalmem() / 2 ** 30)} GiB`,
    `${figure(flushMs(rig.folder))} ms a disk flush`,
    os.type(),
    `Node.js ${process.versions.node}`,
    `PostgreSQL ${parseInt(postgres.server_version)}`,
    `Redis ${/redis_version:(\S+)/.exec(info)?.[1]}`,
  ].join(', ');
}
