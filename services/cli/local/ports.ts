import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/**
 * Ports are chosen below the range that outgoing connections use, so a port stays free while its
 * server restarts.
 */
const LOWEST = 10_000;
const HIGHEST = 32_000;

export async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, LOOPBACK);
  try {
    await once(server, 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

export async function freePort(preferred = randomInt(LOWEST, HIGHEST)): Promise<number> {
  return (await isFree(preferred)) ? preferred : freePort();
}
