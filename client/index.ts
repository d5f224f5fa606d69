export { createClient } from './client';
export type { KeylaneClient } from './client';
export type * from './coupons';
export type * from './deliveries';
export type * from './erasures';
export { KeylaneError, StillQueuedError } from './errors';
export type * from './events';
export { isEvent } from './events';
export type * from './inventory';
export type * from './jobs';
export type * from './lanes';
export type * from './on-call';
export type {
  JobMethod,
  JobOptions,
  ListMethod,
  Page,
  PageQuery,
  Repeatable,
  WaitOptions,
} from './routes';
export type { CallOptions, ClientOptions } from './transport';
export type * from './verification';
export type * from './waitlist';
export type * from './watches';
