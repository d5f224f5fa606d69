import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Stoppable } from '../../../shared/platform/pacing/repeat';
import type { Environment } from '../../../shared/platform/settings/variables';
import { freePort } from './ports';
import { LocalPostgres } from './postgres';
import type { LocalServerOptions } from './redis';
import { LocalRedis } from './redis';
import { RoleProcess } from './role';

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

/** Throwaway servers and processes in one temporary folder. `stop` ends and removes them all. */
export class Scratch implements Stoppable {
  readonly folder = mkdtempSync(path.join(tmpdir(), 'keylane-'));
  private readonly started: Stoppable[] = [];

  /** Has `stop` end this thing too. Things are stopped in reverse order. */
  adopt<Thing extends Stoppable>(thing: Thing): Thing {
    this.started.push(thing);
    return thing;
  }

  async redis(options: Partial<LocalServerOptions> = {}): Promise<LocalRedis> {
    return this.adopt(new LocalRedis(await this.serverOptions('redis', options))).start();
  }

  async postgres(options: Partial<LocalServerOptions> = {}): Promise<LocalPostgres> {
    return this.adopt(new LocalPostgres(await this.serverOptions('postgres', options))).start();
  }

  /** Starts `keylane api` or `keylane worker` with no settings but those given. */
  async role(role: 'api' | 'worker', env: Environment, args: string[] = []): Promise<RoleProcess> {
    const port = await freePort();
    const logFile = path.join(this.folder, `${role}-${port}.log`);
    return this.adopt(new RoleProcess({ role, port, env, args, logFile })).start();
  }

  async serverOptions(
    name: string,
    options: Partial<LocalServerOptions> = {},
  ): Promise<LocalServerOptions> {
    const port = options.port ?? (await freePort());
    const folder = path.join(this.folder, `${name}-${port}`);
    return { folder, port, password: newSecret(), ...options };
  }

  async stop(): Promise<void> {
    for (const thing of this.started.splice(0).reverse()) await thing.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
