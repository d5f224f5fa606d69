export { z } from 'zod';
export { createKeylane, StillQueuedError } from './services/embedded/keylane';
export type {
  JobOptions,
  Keylane,
  KeylaneOptions,
  SubmitOptions,
  WaitOptions,
} from './services/embedded/keylane';
export type { Feature, FeatureParts } from './shared/engine/deployment/feature';
export { endpoint, jobEndpoint } from './shared/engine/endpoints/endpoint';
export type {
  Cancellation,
  FailedJob,
  FinalJob,
  JobView,
  QueuedJob,
  RejectedJob,
  SucceededJob,
  Unsuccessful,
} from './shared/engine/jobs/job';
export { eventType } from './shared/engine/operations/event-types';
export { defineOperation } from './shared/engine/operations/operation';
export type {
  EndedJob,
  HandledJob,
  Job,
  Ledger,
  Operation,
  PipelinedLedger,
  TaskJob,
} from './shared/engine/operations/operation';
export { refusal, reject, retryLater, succeed } from './shared/engine/operations/outcome';
export type { JobEvent, Outcome, RetryLater } from './shared/engine/operations/outcome';
export { defineTask } from './shared/engine/operations/task';
export { enqueueJobs } from './shared/engine/waiting/enqueue';
export { idInLaneOf } from './shared/engine/routing/ids';
export { backgroundFamily } from './shared/engine/routing/lanes';
export type { TableRows } from './shared/engine/table-ledger/rows';
export { tableLedger } from './shared/engine/table-ledger/table-ledger';
export { runOperation } from './shared/engine/testing/run-operation';
export type { TestOutcome } from './shared/engine/testing/run-operation';
export { salesFamily } from './shared/features/shop/sales/family';
export { identifier } from './shared/platform/input/fields';
export type { AsJson } from './shared/platform/input/json';
export { Problem } from './shared/platform/input/problem';
export { LockLostError, LockUnavailableError } from './shared/platform/locks/errors';
export type { HeldLock, Lease } from './shared/platform/locks/lease';
export { Locks } from './shared/platform/locks/locks';
export type { LocksOptions } from './shared/platform/locks/locks';
export type { LockOptions } from './shared/platform/locks/options';
export { queryForUser as query } from './shared/platform/postgres/connect';
export type { Database, Sql, Statement, Transaction } from './shared/platform/postgres/connect';
export { SetupError } from './shared/platform/settings/variables';
