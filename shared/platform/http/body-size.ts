import type { IncomingMessage } from 'node:http';

export interface BodySize {
  bytes: number;
  /** Objects, lists, texts, numbers and so on. The work and memory of a body grow with these. */
  values: number;
}

const sizes = new WeakMap<IncomingMessage, BodySize>();

/**
 * If the application read the body before Keylane's router did, only the body's length is known.
 */
export function bodySizeOf(request: IncomingMessage): BodySize {
  return sizes.get(request) ?? { bytes: Number(request.headers['content-length'] ?? 0), values: 0 };
}

export function noteBodySize(request: IncomingMessage, size: BodySize): void {
  sizes.set(request, size);
}
