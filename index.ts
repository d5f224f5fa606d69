export { z } from 'zod';
export { createKeylane, StillQueuedError } from './services/embedded/keylane';
export type { JobOptions, Keylane, KeylaneOptions, WaitOptions } from './services/embedded/keylane';
export { identifier } from './shared/input/fields';
export { Problem } from './shared/input/problem';
export type {
  FailedJob,
  FinalJob,
  JobView,
  QueuedJob,
  RejectedJob,
  SucceededJob,
} from './shared/jobs/job';
export { LockLostError, LockUnavailableError } from './shared/locks/errors';
export type { HeldLock, Lease } from './shared/locks/lease';
export { Locks } from './shared/locks/locks';
export type { LockOptions, LocksOptions } from './shared/locks/locks';
export { defineOperation } from './shared/operations/operation';
export type { Job, Ledger, Operation } from './shared/operations/operation';
export { reject, succeed } from './shared/operations/outcome';
export type { JobEvent, Outcome } from './shared/operations/outcome';
export type { Database, Transaction } from './shared/postgres/connect';
export { SetupError } from './shared/settings/variables';
