import type {
  CancelManyReceipt,
  JobFilter,
  ResubmitManyReceipt,
} from '../../../../../../client/on-call';
import type { Attempt } from '../../changes/attempt';
import { inSteps } from '../../changes/attempt';
import { check } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { count, plural } from '../../data/format';

const SKIPS: Record<string, string> = {
  already_resubmitted: 'already resubmitted',
  compensated: 'whose onFailure enqueued jobs',
  erased: 'erased',
  still_in_lane: 'still in their lane',
  background_job: "of Keylane's own chores",
  not_found: 'of an operation that this API lacks',
};

function describe(status: string, { type, group, key }: JobFilter): string {
  const terms = [
    type && `of the type ${type}`,
    group && `in the group ${group}`,
    key && `on the key ${key}`,
  ];
  return [`all ${status} jobs`, ...terms].filter(Boolean).join(' ');
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

function resubmitting(request: object): Attempt {
  return inSteps<ResubmitManyReceipt>('jobs/resubmit', request, (receipts) => {
    const resubmitted = sum(receipts.map((each) => each.resubmitted));
    const reasons = new Set(receipts.flatMap(({ skipped }) => Object.keys(skipped)));
    const skips = [...reasons].map(
      (reason) =>
        `${count(sum(receipts.map(({ skipped }) => skipped[reason] ?? 0)))} ${SKIPS[reason] ?? reason}`,
    );
    const done =
      resubmitted > 0 ? `Queued ${plural(resubmitted, 'job')} again.` : 'No job was queued again.';
    return skips.length > 0 ? `${done} Left out: ${skips.join(', ')}.` : done;
  });
}

export function openResubmitMany(filter: JobFilter): void {
  openForm({
    title: `Resubmit ${describe('failed', filter)}`,
    explanation:
      'Each runs as a new job, the oldest first. A job that has been resubmitted already is left out.',
    verb: 'Resubmit them',
    danger: true,
    fields: {
      force: check('Also those whose onFailure has enqueued jobs, such as a refund', false),
    },
    prepare: ({ force }) => resubmitting({ ...filter, all: true, force }),
  });
}

export function openCancelMany(status: 'parked' | 'scheduled', filter: JobFilter): void {
  openForm({
    title: `Cancel ${describe(status, filter)}`,
    explanation: 'They end as refused, and cannot be resubmitted.',
    verb: 'Cancel them',
    danger: true,
    prepare: () =>
      inSteps<CancelManyReceipt>('jobs/cancel', { ...filter, status, all: true }, (receipts) => {
        const cancelled = sum(receipts.map((each) => each.cancelled));
        const others = sum(receipts.map((each) => each.notCancelled));
        const done =
          cancelled > 0 ? `Cancelled ${plural(cancelled, 'job')}.` : 'No job was cancelled.';
        const rest = `Not cancelled: ${count(others)} that had ended, cannot be cancelled, or are running and were told to stop.`;
        return others > 0 ? `${done} ${rest}` : done;
      }),
  });
}
