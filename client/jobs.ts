export type {
  AnyRefusal,
  AnyResult,
  Cancellation,
  FailedJob,
  FinalJob,
  JobView as Job,
  QueuedJob,
  RejectedJob,
  SucceededJob,
} from '../shared/engine/jobs/job';
