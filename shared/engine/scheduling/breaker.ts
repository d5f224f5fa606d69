import CircuitBreaker from 'opossum';
import { z } from 'zod';

const PROBE_AFTER_MS = 1000;

export const breakerState = z.enum(['closed', 'open', 'half-open']);

export type BreakerState = z.output<typeof breakerState>;

/** What a step's error says about the service that the step called. */
export type Blame =
  /** The service is well, so the breaker forgets all failures. */
  | 'none'
  /** The fault may be the step's own. Such an error neither opens a closed breaker nor closes an open one. */
  | 'unsure'
  /** The breaker opens once enough different causes have failed in a row. */
  | { cause: unknown };

type Step = () => Promise<unknown>;

export function isBreakerRefusal(error: unknown): boolean {
  return (error as { code?: string } | undefined)?.code === 'EOPENBREAKER';
}

/**
 * The circuit breaker for PostgreSQL, and for the services that tasks call. It counts failures in a row. If
 * it used the rate of failures, the thousands of successes just before an outage would keep it closed.
 */
export class Breaker {
  /** Created only at the first failure, since a worker may serve many thousands of healthy groups. */
  private circuit?: CircuitBreaker<[Step]>;
  private readonly causes = new Set<unknown>();

  constructor(
    private readonly causesToOpen: number,
    private readonly onChange: (state: BreakerState) => void,
  ) {}

  get state(): BreakerState {
    if (this.circuit?.halfOpen) return 'half-open';
    return this.circuit?.opened ? 'open' : 'closed';
  }

  /** Whether the breaker remembers no failure. */
  get isClear(): boolean {
    return !this.circuit;
  }

  /** How many steps the breaker would let through now: any number, one as a probe, or none. */
  get allowance(): number {
    return this.state === 'closed' ? Infinity : Number(this.circuit?.pendingClose);
  }

  /** Calls the step. If the breaker turns the step away, this rejects with opossum's refusal. */
  async guard<T>(step: () => Promise<T>, blameOf: (error: unknown) => Blame): Promise<T> {
    const { circuit } = this;
    // A probe that hangs must not keep the next probe from being made.
    const hanging =
      this.allowance === 1
        ? setTimeout(() => circuit?.halfOpen && circuit.open(), PROBE_AFTER_MS)
        : undefined;
    // The step may have an opossum breaker of its own, so the error alone does not show who refused.
    let wasLetThrough = false;
    const call = (): Promise<T> => {
      wasLetThrough = true;
      return step();
    };
    try {
      const result = (await (circuit ? circuit.fire(call) : call())) as T;
      this.clear();
      return result;
    } catch (error) {
      const blame = wasLetThrough ? blameOf(error) : 'unsure';
      if (blame === 'none') this.clear();
      else if (blame !== 'unsure') this.count(blame.cause);
      throw error;
    } finally {
      clearTimeout(hanging);
    }
  }

  /** Forgets every failure, and lets go of opossum's timers. */
  clear(): void {
    if (!this.circuit) return;
    const wasOpen = this.causes.size >= this.causesToOpen;
    this.circuit.shutdown();
    this.circuit = undefined;
    this.causes.clear();
    if (wasOpen) this.onChange('closed');
  }

  private count(cause: unknown): void {
    if (this.causes.size >= this.causesToOpen) return;
    this.circuit ??= new CircuitBreaker((step: Step) => step(), {
      // Each step has a time limit of its own.
      timeout: false,
      resetTimeout: PROBE_AFTER_MS,
      errorThresholdPercentage: Infinity,
      rollingPercentilesEnabled: false,
      enableSnapshots: false,
    }).on('halfOpen', () => this.onChange('half-open'));
    if (this.causes.add(cause).size < this.causesToOpen) return;
    this.circuit.open();
    this.onChange('open');
  }
}
