import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Redis } from 'ioredis';
import { Child } from './child';
import { LOOPBACK } from './ports';
import { findProgram } from './programs';
import { LocalService } from './service';

export interface LocalServerOptions {
  folder: string;
  port: number;
  password: string;
  /** Lines for the server's configuration, which win over the defaults. */
  config?: string[];
  /** Added to the server's environment. */
  env?: Record<string, string>;
}

/** A private Redis on loopback that keeps every write. It can be started again on its data. */
export class LocalRedis extends LocalService {
  constructor(readonly options: LocalServerOptions) {
    super();
  }

  get url(): string {
    return this.urlVia(this.options.port);
  }

  urlVia(port: number): string {
    return `redis://:${this.options.password}@${LOOPBACK}:${port}`;
  }

  async start(): Promise<this> {
    const { folder, port, password, config = [] } = this.options;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // The settings go in a file, because they include the password and anyone can read a command
    // line.
    const file = path.resolve(folder, 'redis.conf');
    const lines = [
      ...[`bind ${LOOPBACK}`, `port ${port}`, `requirepass ${password}`, `masterauth ${password}`],
      ...['appendonly yes', 'appendfsync always', 'save ""', 'dir .'],
      ...['maxmemory 2gb', 'maxmemory-policy noeviction', ...config],
    ];
    writeFileSync(file, lines.join('\n'), { mode: 0o600 });
    const logFile = path.join(folder, 'redis.log');
    const program = findProgram('redis-server');
    const env = { ...process.env, ...this.options.env };
    this.child = new Child({ program, args: [file], cwd: folder, env, logFile });
    await this.child.untilReady(() => this.command('DBSIZE'));
    return this;
  }

  /** Runs one command on a connection of its own. */
  async command(name: string, ...args: (string | number)[]): Promise<unknown> {
    const client = new Redis(this.url, {
      lazyConnect: true,
      retryStrategy: null,
      enableReadyCheck: false,
      protocol: 2,
      disconnectTimeout: 0,
    });
    client.on('error', () => undefined);
    try {
      await client.connect();
      return await client.call(name, ...args);
    } finally {
      if (client.status !== 'end') client.disconnect();
    }
  }
}
