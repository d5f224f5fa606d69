import { describeError } from '../../shared/platform/logs/logger';
import type { Stoppable } from '../../shared/platform/pacing/repeat';
import { unlessAborted, withDeadline } from '../../shared/platform/pacing/waits';

/**
 * How long a shutdown may take on top of `stopGraceMs`. With the default grace, the sum is within
 * the ten seconds that Docker allows. Other workers finish the work that is cut off.
 */
const SHUTDOWN_LIMIT_MS = 6000;

/**
 * Keeps what a command has started, and stops it all in reverse order, however the command ends.
 */
export class Lifetime {
  stopGraceMs = 2000;
  private readonly parts: Stoppable[] = [];
  private readonly ending = new AbortController();
  /** Fires on SIGINT or SIGTERM. */
  readonly interrupted: AbortSignal = this.ending.signal;

  constructor() {
    // This uses `on` and not `once`, because npm passes Ctrl-C on, so the signal arrives twice.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => this.ending.abort());
    }
  }

  own<Part extends Stoppable>(part: Part): Part {
    this.parts.push(part);
    return part;
  }

  /**
   * Runs the command and exits the process. The exit code is `interruptedCode` if a signal ends the
   * command.
   */
  async run(command: () => Promise<number | void>, interruptedCode = 0): Promise<never> {
    let code: number;
    try {
      code = (await unlessAborted(command(), this.interrupted)) ?? 0;
    } catch (error) {
      code = this.interrupted.aborted ? interruptedCode : 1;
      if (!this.interrupted.aborted) console.error(explain(error));
    }
    await withDeadline(this.stopParts(), this.stopGraceMs + SHUTDOWN_LIMIT_MS, 'Shutdown').catch(
      () => undefined,
    );
    // Lets a pipe take the last of the output.
    await new Promise((resolve) => process.stdout.write('', resolve));
    return process.exit(code);
  }

  private async stopParts(): Promise<void> {
    for (let part = this.parts.pop(); part; part = this.parts.pop()) {
      await part.stop().catch((error) => console.error(explain(error)));
    }
  }
}

function explain(error: unknown): string {
  return error instanceof Error && error.name === 'SetupError'
    ? error.message
    : describeError(error);
}

/** Never resolves; rejects with the reason when the signal fires. */
export function untilAborted(signal: AbortSignal): Promise<never> {
  return unlessAborted(new Promise<never>(() => undefined), signal);
}
