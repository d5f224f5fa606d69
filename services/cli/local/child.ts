import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { pause, withDeadline } from '../../../shared/platform/pacing/waits';
import { SetupError } from '../../../shared/platform/settings/variables';

const START_LIMIT_MS = 60_000;
const STOP_LIMIT_MS = 15_000;
const LOG_TAIL_CHARS = 1500;

export interface Launch extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  program: string;
  args: string[];
  logFile: string;
  /** A descriptor that the child gets as number 3. */
  inherit?: number;
  stopSignal?: 'SIGINT' | 'SIGTERM';
}

function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // That process had already ended.
  }
}

/** A process that this one started, and that does not outlive it, even after a kill -9. */
export class Child {
  /** The exit code, or null if a signal ended it. */
  readonly exited: Promise<number | null>;
  running = true;
  private readonly process: ChildProcess;
  private readonly guardian: Writable;
  /** The child's own processes that are frozen together with it. */
  private frozen: number[] = [];

  constructor(private readonly launch: Launch) {
    const { program, args, logFile, inherit, stopSignal = 'SIGTERM', ...options } = launch;
    const log = openSync(logFile, 'a', 0o600);
    // Detached, so that Ctrl-C reaches only the parent, which stops things in the right order.
    const stdio = ['ignore' as const, log, log, ...(inherit === undefined ? [] : [inherit])];
    const child = (this.process = spawn(program, args, { ...options, stdio, detached: true }));
    closeSync(log);
    // A small shell guards the child. It is sent a line with the frozen processes whenever they change, and
    // the line "ended" when the child ends. If its pipe closes before that, this process has died, and the
    // shell thaws and stops the child.
    const script = `while read line; do [ "$line" = ended ] && exit; frozen=$line; done
      kill -CONT "$0" $frozen; kill -${stopSignal.slice(3)} "$0"`;
    this.guardian = spawn('/bin/sh', ['-c', script, String(child.pid)], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    }).stdin.on('error', () => undefined);
    this.exited = new Promise((resolve) => {
      const end = (code: number | null): void => {
        this.running = false;
        this.guardian.end('ended\n');
        resolve(code);
      };
      child.once('exit', end).once('error', () => end(127));
    });
  }

  get pid(): number {
    return this.process.pid as number;
  }

  get log(): string {
    return readFileSync(this.launch.logFile, 'utf8');
  }

  signal(name: NodeJS.Signals): void {
    this.process.kill(name);
  }

  /** Stops the child where it stands, together with these processes of its own. */
  freeze(own: number[] = []): void {
    this.frozen = own;
    this.guardian.write(`${own.join(' ')}\n`);
    this.signal('SIGSTOP');
    for (const pid of own) signalIfAlive(pid, 'SIGSTOP');
  }

  /** Lets the child go on. Its own frozen processes get `signal`. */
  thaw(signal: 'SIGCONT' | 'SIGKILL' = 'SIGCONT'): void {
    for (const pid of this.frozen.splice(0)) signalIfAlive(pid, signal);
    this.guardian.write('\n');
    this.signal('SIGCONT');
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.exited;
  }

  async stop(): Promise<void> {
    this.thaw();
    this.signal(this.launch.stopSignal ?? 'SIGTERM');
    await withDeadline(this.exited, STOP_LIMIT_MS, this.launch.program).catch(() => this.kill());
  }

  /** Calls `probe` until it stops throwing. Fails with the end of the log if the child ends first. */
  async untilReady(probe: () => Promise<unknown>): Promise<void> {
    const giveUpAt = performance.now() + START_LIMIT_MS;
    while (this.running && performance.now() < giveUpAt) {
      try {
        await probe();
        return;
      } catch {
        await pause(30);
      }
    }
    await this.kill();
    throw this.failure();
  }

  failure(): SetupError {
    return new SetupError(`${this.launch.program} failed:\n${this.log.slice(-LOG_TAIL_CHARS)}`);
  }
}
