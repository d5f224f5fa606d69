import type { Trace } from '../../platform/tracing/tracing';

/**
 * - `refused`: this message will never be taken.
 * - `deferred`: the provider is well, but does not take this message now.
 * - `outage`: the provider takes nothing now. Only these count against its breaker.
 */
export type Fault = 'refused' | 'deferred' | 'outage';

/** Its message is stored and logged, so it never quotes a provider, who may quote the code. */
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

/** One provider or endpoint. It has a type of task, and so slots and a breaker, of its own. */
export interface Destination extends Provider<Outgoing> {
  /** For logs. */
  name: string;
  queue: string;
  /** Where it sends every message, if that is one place. It may have changed since a delivery was staged. */
  target?: string;
  maxAttempts: number;
  maxBackoffMs: number;
}

export function taskTypeOf(queue: string): string {
  return `${TASK_PREFIX}${queue}`;
}

export const TASK_PREFIX = 'deliver.';
