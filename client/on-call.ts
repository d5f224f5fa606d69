import type { z } from 'zod';
import type {
  cancelReceipt,
  cancelRequest,
  resubmitReceipt,
  resubmitRequest,
} from '../shared/engine/endpoints/on-call';
import type { jobCounts } from '../shared/engine/jobs/selection';

export type { JobDetails } from '../shared/engine/endpoints/on-call';
export type { JobFilter, JobState } from '../shared/engine/jobs/selection';
export type { ScheduleView as Schedule } from '../shared/engine/schedules/views';
export type { StuckJob } from '../shared/engine/waiting/stuck';

export type JobCounts = z.output<typeof jobCounts>;
export type ResubmitMany = z.input<typeof resubmitRequest>;
export type ResubmitManyReceipt = z.output<typeof resubmitReceipt>;
export type CancelMany = z.input<typeof cancelRequest>;
export type CancelManyReceipt = z.output<typeof cancelReceipt>;
