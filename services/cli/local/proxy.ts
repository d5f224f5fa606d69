import { once } from 'node:events';
import type { Socket } from 'node:net';
import { connect, createServer } from 'node:net';
import { freePort, LOOPBACK } from './ports';

export type Direction = 'request' | 'reply';

/**
 * What becomes of one chunk: `cut` drops it and the connection; `cut-reply` delivers it, then
 * drops the connection in place of the answer.
 */
export type Tamper = (chunk: Buffer) => 'pass' | 'cut' | 'cut-reply';

interface Link {
  sockets: Socket[];
  lost: Set<Direction>;
  cutReply: boolean;
}

/** A loopback proxy to a loopback port, whose connections fail on demand. */
export class FaultProxy {
  port = 0;
  /** Sees what clients send. */
  tamper?: Tamper;
  /** While true, new connections are closed at once. */
  refusing = false;
  private readonly links = new Set<Link>();
  private stalled = false;
  private readonly server = createServer({ noDelay: true }, (client) => this.link(client));

  /** `targetPort` may be changed, as when a host name comes to lead elsewhere. */
  constructor(public targetPort: number) {}

  async start(): Promise<this> {
    this.port = await freePort();
    await once(this.server.listen(this.port, LOOPBACK), 'listening');
    return this;
  }

  /** Resets every open connection. */
  cut(): void {
    for (const link of this.links) this.drop(link);
  }

  /** Holds all bytes, of new connections too, until `flow`. */
  stall(): void {
    this.stalled = true;
    for (const { sockets } of this.links) for (const socket of sockets) socket.pause();
  }

  flow(): void {
    this.stalled = false;
    for (const { sockets } of this.links) for (const socket of sockets) socket.resume();
  }

  /**
   * From now on, the open connections lose all bytes that go in these directions. New connections
   * work.
   */
  silence(...directions: Direction[]): void {
    for (const link of this.links) for (const direction of directions) link.lost.add(direction);
  }

  async stop(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.cut();
    await closed;
  }

  private link(client: Socket): void {
    if (this.refusing) return void client.destroy();
    const upstream = connect({ port: this.targetPort, host: LOOPBACK, noDelay: true });
    const link: Link = { sockets: [client, upstream], lost: new Set(), cutReply: false };
    this.links.add(link);
    client.on('data', (chunk: Buffer) => {
      if (link.lost.has('request')) return;
      const fate = this.tamper?.(chunk) ?? 'pass';
      if (fate === 'cut') return this.drop(link);
      link.cutReply ||= fate === 'cut-reply';
      upstream.write(chunk);
    });
    upstream.on('data', (chunk: Buffer) => {
      if (link.cutReply) this.drop(link);
      else if (!link.lost.has('reply')) client.write(chunk);
    });
    // If a direction is silenced, the other side does not learn of a close either.
    client.on('close', () => link.lost.has('request') || upstream.destroySoon());
    upstream.on('close', () => link.lost.has('reply') || client.destroySoon());
    for (const socket of link.sockets) {
      socket.on('error', () => undefined);
      socket.on('close', () => link.sockets.every((s) => s.destroyed) && this.links.delete(link));
      if (this.stalled) socket.pause();
    }
  }

  private drop(link: Link): void {
    for (const socket of link.sockets) socket.destroy();
  }
}
