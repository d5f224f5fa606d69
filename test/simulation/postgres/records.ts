import type { FinalJob, QueuedRequest, Unsuccessful } from '../../../shared/engine/jobs/job';
import { isoTime } from '../../../shared/engine/jobs/times';
import type { JobEnding } from '../../../shared/engine/operations/operation';
import { reject, SUPERSEDED } from '../../../shared/engine/operations/outcome';
import { outcomeOf } from '../../../shared/engine/operations/stored-outcomes';
import { inLane } from '../jobs';
import type { World } from '../world/world';
import type { Table } from './table';

/** For a job that has the idempotency key of an earlier, different job. */
export const KEY_REUSED = reject('idempotency_key_reused');

export interface Decision {
  job: QueuedRequest;
  ending: JobEnding;
  sequence: number;
  withdrawn?: boolean;
  /** It was withdrawn in its lane, so its `onFailure` is due only once a worker has read it there. */
  incomplete?: boolean;
}

export interface JobRecord extends Decision {
  at: number;
}

export function viewOf({ job, ending, sequence, at }: JobRecord): FinalJob {
  const { id, type, keys, acceptedAt } = job;
  const times = { acceptedAt: isoTime(acceptedAt), finishedAt: isoTime(Math.floor(at)) };
  return {
    id,
    type,
    key: keys[0],
    status: ending.status,
    sequence,
    ...times,
    ...outcomeOf(ending),
  } as FinalJob;
}

/** The table of decided jobs. It stands for engine/endings/decisions.ts. */
export class Records {
  /** In the order of their commits. */
  readonly byId = new Map<string, JobRecord>();
  readonly usedKeys = new Set<string | undefined>();
  private lastSequence = 0;

  constructor(
    private readonly world: World,
    private readonly table: Table,
  ) {}

  nextSequence(): number {
    return (this.lastSequence += 1);
  }

  add(decision: Decision): JobRecord {
    const { job, ending, incomplete } = decision;
    const record = { ...decision, at: this.world.now };
    this.world.note(() => `${job.id} ends: ${JSON.stringify(outcomeOf(ending))}`);
    this.byId.set(job.id, record);
    if (!incomplete) this.complete(record);
    return record;
  }

  /** Takes the job's idempotency key if that is free, and parks the notice for its `onFailure`. */
  complete(record: JobRecord): void {
    const { job, ending } = record;
    record.incomplete = false;
    if (job.idempotency) this.usedKeys.add(job.idempotency);
    if (!job.onFailure || ending.status === 'succeeded') return;
    if (ending === SUPERSEDED || ending === KEY_REUSED) return;
    const { type, input, acceptedAt, version } = job;
    const unsuccessful = { status: ending.status, ...outcomeOf(ending) } as Unsuccessful;
    const notice = { jobId: job.id, keys: job.keys, ending: unsuccessful };
    const id = `notice:${job.id}`;
    this.table.park([inLane({ id, type, input, acceptedAt, version, keys: [], notice }, '')]);
  }
}
