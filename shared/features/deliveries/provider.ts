import type { Trace } from '../../platform/tracing/tracing';

/**
 * - `refused`: this message will never be taken.
 * - `deferred`: the provider is well, but does not take this message now.
 * - `outage`: the provider takes nothing now. Only these count against its breaker.
 */
export type Fault = 'refused' | 'deferred' | 'outage';

/**
 * The message of this error is stored and logged. So it must never quote a provider's reply, which
 * may contain the code.
 */
export class Undelivered extends Error {
  constructor(
    readonly fault: Fault,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export function faultOf(error: unknown): Fault {
  return error instanceof Undelivered ? error.fault : 'outage';
}

/** Resolves once the other side has taken the message. */
export interface Provider<Message> {
  send(message: Message, signal: AbortSignal): Promise<void>;
  close?(): void;
}

/** A delivery as its provider gets it. */
export interface Outgoing extends Trace {
  id: string;
  target: string;
  payload: string;
  expiresAt: Date;
}

/**
 * One provider or endpoint. Each has its own type of task, and therefore its own slots and its own
 * breaker.
 */
export interface Destination extends Provider<Outgoing> {
  /** For logs. */
  name: string;
  queue: string;
  /**
   * The URL to which all its messages go, if there is one. It may differ from the target of a
   * delivery that was staged before the settings changed.
   */
  target?: string;
  maxAttempts: number;
  maxBackoffMs: number;
}

export function taskTypeOf(queue: string): string {
  return `${TASK_PREFIX}${queue}`;
}

export const TASK_PREFIX = 'deliver.';
