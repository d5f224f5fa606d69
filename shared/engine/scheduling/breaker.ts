import CircuitBreaker from 'opossum';
import { z } from 'zod';

const PROBE_AFTER_MS = 1000;

export const breakerState = z.enum(['closed', 'open', 'half-open']);

export type BreakerState = z.output<typeof breakerState>;

/** What a step's error says of the other side. */
export type Blame =
  /** The other side is well. */
  | 'none'
  /** It may be the step's own fault. It does not open the breaker, but it keeps it open. */
  | 'unsure'
  /** The breaker opens once enough different causes have failed in a row. */
  | { cause: unknown };

type Step = () => Promise<unknown>;

export function isBreakerRefusal(error: unknown): boolean {
  return (error as { code?: string } | undefined)?.code === 'EOPENBREAKER';
}

/**
 * The circuit breaker, for PostgreSQL and for the callees of tasks. It counts failures in a row. By
 * rate, the thousands of successes just before an outage would keep it closed.
 */
export class Breaker {
  /** Made by the first failure, since a worker may serve many thousands of healthy groups. */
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

  /** Whether it has nothing to remember. */
  get isClear(): boolean {
    return !this.circuit;
  }

  /** How many steps it would let through now. */
  get allowance(): number {
    return this.state === 'closed' ? Infinity : Number(this.circuit?.pendingClose);
  }

  /** Rejects with opossum's refusal if it turns the step away. */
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
