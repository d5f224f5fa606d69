import { Alarm } from '../../platform/pacing/alarm';
import type { LanePorts } from './ports';
import { restAfter, UNTIL_IT_WORKS } from './retries';

/**
 * Calls `pass` again and again until the loop is stopped. A pass gives the milliseconds to sleep before the
 * next pass. A pass that throws is retried after a rest.
 */
export class Loop {
  private readonly rest: Alarm;
  /** A separate alarm, so that new work does not cut short the rest after an outage. */
  private readonly backoff: Alarm;
  private readonly running: Promise<void>;
  private stopped = false;

  constructor(
    private readonly ports: Pick<LanePorts, 'clock' | 'onPass'>,
    private readonly pass: () => Promise<number>,
  ) {
    this.rest = new Alarm(ports.clock);
    this.backoff = new Alarm(ports.clock);
    this.running = Promise.resolve().then(() => this.run());
  }

  wake(): void {
    this.rest.ring();
  }

  /** Resolves when the pass under way has ended. */
  stop(): Promise<void> {
    this.stopped = true;
    this.rest.ring();
    this.backoff.ring();
    return this.running;
  }

  private async run(): Promise<void> {
    for (let failures = 0; !this.stopped;) {
      try {
        await this.rest.sleep(await this.pass());
        failures = 0;
      } catch (error) {
        this.ports.onPass(error);
        await this.backoff.sleep(restAfter((failures += 1), UNTIL_IT_WORKS, this.ports.clock));
      }
    }
  }
}
