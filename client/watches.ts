import type { Identifier } from './inventory';

export type { WatchLink, WatchView as Watch } from '../shared/features/watches/schemas';

export type WatchRequest = ({ jobId: string } | { sku: Identifier; userId: Identifier }) & {
  /** Default 3,600. */
  validSeconds?: number;
};
