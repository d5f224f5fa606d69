import os from 'node:os';
import { Client } from 'pg';
import { figure } from '../report/results';
import { measureFlushes } from './disk';
import type { Rig } from './rig';

export async function describeMachine(rig: Rig): Promise<string> {
  const [postgres] = await rig.database.query<{ server_version: string }>('show server_version');
  const redis = await rig.redis();
  const info = String(await redis.command('INFO', 'server'));
  const db = new Client(rig.database.url);
  await db.connect();
  // A lock is held for one flush a sale, so this sets the pace of most contenders.
  const flushes = await measureFlushes(db, redis.url);
  await Promise.all([redis.stop(), db.end()]);
  return [
    `${os.availableParallelism()} ${os.arch()} cores (${os.cpus()[0]?.model})`,
    `${Math.round(os.totalmem() / 2 ** 30)} GiB`,
    os.type(),
    `Node.js ${process.versions.node}`,
    `PostgreSQL ${parseInt(postgres.server_version)} (${figure(flushes.postgresFlushMs)} ms a flush)`,
    `Redis ${/redis_version:(\S+)/.exec(info)?.[1]} (${figure(flushes.redisFlushMs)} ms a flush)`,
  ].join(', ');
}
