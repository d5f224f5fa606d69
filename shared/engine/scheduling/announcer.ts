import type { FinalJob } from '../jobs/job';
import type { WaitingPorts } from './ports';

/** A message is delayed by this share of the time that its first job took, from acceptance to ending. */
const DELAY = { share: 0.2, mostMs: 100 };

/**
 * Tells waiting callers that their parked jobs have ended. Handlers end one at a time, and a message for each
 * job would cost the APIs about as much as the job cost the worker. So a busy worker gathers several jobs
 * into one message.
 */
export class Announcer {
  private ended: FinalJob[] = [];
  private cancel?: () => void;

  constructor(private readonly ports: Pick<WaitingPorts, 'announce' | 'clock'>) {}

  add(jobs: FinalJob[]): void {
    const [first] = jobs;
    if (!first) return;
    const waitedMs = Date.parse(first.finishedAt) - Date.parse(first.acceptedAt);
    this.ended = this.ended.concat(jobs);
    this.cancel ??= this.ports.clock.after(Math.min(waitedMs * DELAY.share, DELAY.mostMs), () =>
      this.flush(),
    );
  }

  flush(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.ports.announce(this.ended.splice(0));
  }
}
