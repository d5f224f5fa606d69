import type { Request } from 'express';

export interface BodySize {
  bytes: number;
  /** Objects, lists, texts, numbers and so on. The work and memory of a body grow with these. */
  values: number;
}

/**
 * If the application read the body before Keylane's router did, only the body's length is known.
 */
export function bodySizeOf({ res, headers }: Request): BodySize {
  const noted = res?.locals.bodySize as BodySize | undefined;
  return noted ?? { bytes: Number(headers['content-length'] ?? 0), values: 0 };
}

export function noteBodySize({ res }: Request, size: BodySize): void {
  if (res) res.locals.bodySize = size;
}
