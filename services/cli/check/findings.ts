import { describeError } from '../../../shared/platform/logs/logger';
import { withDeadline } from '../../../shared/platform/pacing/waits';

const CHECK_DEADLINE_MS = 15_000;

export interface Finding {
  /** A `note` means that Keylane runs, but with a risk that the operator may have chosen. */
  status: 'ok' | 'note' | 'FAIL';
  requirement: string;
  advice?: string;
}

type Attempt = () => Promise<string | void> | string | undefined;

/** Collects what `keylane check` finds, and reports each finding as it is made. */
export class Findings {
  failed = false;

  constructor(private readonly report: (finding: Finding) => void) {}

  /**
   * `attempt` gives or throws advice if the requirement is not met. Resolves to whether it is met.
   */
  async require(requirement: string, attempt: Attempt): Promise<boolean> {
    const met = await this.record(requirement, attempt, 'FAIL');
    this.failed ||= !met;
    return met;
  }

  async advise(requirement: string, attempt: Attempt): Promise<void> {
    await this.record(requirement, attempt, 'note');
  }

  private async record(
    requirement: string,
    attempt: Attempt,
    otherwise: Finding['status'],
  ): Promise<boolean> {
    const trying = withDeadline((async () => attempt())(), CHECK_DEADLINE_MS, 'The store');
    const advice = (await trying.catch(describeError)) || undefined;
    this.report({ status: advice ? otherwise : 'ok', requirement, advice });
    return !advice;
  }
}
