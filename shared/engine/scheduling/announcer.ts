import type { FinalJob } from '../jobs/job';
import type { WaitingPorts } from './ports';

const MAX_DELAY_MS = 25;

/**
 * Tells waiting callers of parked jobs that have ended. Handlers end one at a time, and a message
 * for each costs the APIs about as much as the job cost the worker, so a busy worker gathers them.
 */
export class Announcer {
  private ended: FinalJob[] = [];
  private cancel?: () => void;

  constructor(private readonly ports: Pick<WaitingPorts, 'announce' | 'clock'>) {}

  add(jobs: FinalJob[]): void {
    this.ended = this.ended.concat(jobs);
    this.cancel ??= this.ports.clock.after(MAX_DELAY_MS, () => this.flush());
  }

  flush(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.ports.announce(this.ended.splice(0));
  }
}
