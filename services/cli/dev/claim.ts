import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort, LOOPBACK } from '../local/ports';

const ANSWER_LIMIT_MS = 2000;

export interface ClaimRecord {
  port: number;
  /**
   * The holder sends this to whoever connects. That tells the holder apart from another program on
   * the same port.
   */
  id: string;
  pid?: number;
}

function isAlive(pid?: number): boolean {
  try {
    return pid !== undefined && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function isHeld({ port, id, pid }: ClaimRecord): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
    return String(await once(socket, 'data', { signal })) === id;
  } catch (error) {
    // A holder that was suspended with Ctrl-Z is silent.
    return (error as Error).name === 'AbortError' && isAlive(pid);
  } finally {
    socket.destroy();
  }
}

/**
 * A lock in the form of a listening port. Only one process can listen on the port, and even a kill
 * -9 frees it.
 */
export class Claim {
  private readonly server = createServer();

  /** Gives the record to keep, or undefined if another process holds the claim. */
  async take(record: ClaimRecord): Promise<ClaimRecord | undefined> {
    try {
      await once(this.server.listen(record.port, LOOPBACK), 'listening');
    } catch {
      return (await isHeld(record)) ? undefined : this.take({ ...record, port: await freePort() });
    }
    this.server.on('connection', (socket) => socket.on('error', () => undefined).end(record.id));
    return { ...record, pid: process.pid };
  }

  release(): void {
    this.server.close();
  }
}
