import type { Activity } from '../../../shared/engine/jobs/activity';
import type { TakenLane } from '../../../shared/engine/batches/fence';
import type { QueuedRequest, StoredEnvelope } from '../../../shared/engine/jobs/job';
import type { TaskTerms } from '../../../shared/engine/operations/task';
import { derivedId } from '../../../shared/engine/routing/ids';
import type { LaneCounts } from '../../../shared/engine/routing/lanes';
import { defaultFamily, LaneMap } from '../../../shared/engine/routing/lanes';
import type {
  LaneJob,
  LaneStore,
  Queues,
  WaitingTable,
} from '../../../shared/engine/scheduling/ports';
import { OPERATIONS, requestOf } from '../deployment/operations';
import type { Script } from '../jobs';
import { inLane, laneOf, routeOf } from '../jobs';
import type { Row } from '../postgres/table';

/** Time passes only in ticks, which are far longer than any test. So no test depends on a real clock. */
export const TICK_MS = 600_000;
export const LEASE_TICKS = 6;
export const LANES = new LaneMap([defaultFamily], 4);
/** No worker has this operation. */
export const UNKNOWN_TYPE = 'recent';
/** The work after the commit fails for a job whose first key this is. */
export const UNFINISHED_KEY = 'unfinished';

export type RowView = Pick<Row, 'position' | 'state' | 'tries' | 'lapses' | 'stuck'> & {
  jobs: QueuedRequest[];
  error: string | null;
  isToldToStop: boolean;
};

export interface RecordView {
  id: string;
  status: string;
  reason: string | null;
  withdrawn: boolean;
  incomplete: boolean;
}

/** A worker's end of the lanes. `wakes` has each lane for which it was told of an envelope. */
export type WorkerQueues = Queues & {
  open(lane: string): void;
  close(lane: string): unknown;
  wakes: string[];
};

/** The ports, and what APIs, admins and other programs do beside them. */
export interface Stores {
  activity: Activity;
  store: LaneStore;
  table: WaitingTable;
  newQueues(): WorkerQueues;
  note(
    lane: string,
    requests: QueuedRequest[],
    rivals: string[],
  ): Promise<Pick<StoredEnvelope, 'number' | 'marks'>>;
  add(lane: string, envelope: StoredEnvelope): Promise<void>;
  takeLane(lane: string): Promise<TakenLane>;
  setPaused(paused: boolean, lane?: string): Promise<unknown>;
  writeLayout(step: number, counts: LaneCounts): Promise<void>;
  withdraw(job: QueuedRequest, how: 'cancel' | 'fail'): Promise<unknown>;
  expireParkedJobs(): Promise<unknown>;
  setTimer(job: QueuedRequest, inTicks: number): Promise<unknown>;
  /** Gives what unlocks it. */
  lockRow(key: string): Promise<() => unknown>;
  /** Rounds every stored time to a whole tick, and lets one tick pass. */
  tick(): Promise<unknown>;
  /** By position. */
  readRows(): Promise<RowView[]>;
  /** By id. */
  readRecords(): Promise<RecordView[]>;
}

/** As in the simulation, but a rate limit counts over two ticks. */
export function termsOf(type: string): TaskTerms | undefined {
  const terms = OPERATIONS[type]?.task;
  return (
    terms && {
      ...terms,
      rateLimit: terms.rateLimit && { ...terms.rateLimit, perMs: 1.9 * TICK_MS },
    }
  );
}

/** Its id is a real one, and ends in `number`. */
export function jobOf(
  number: number,
  type: string,
  script: Script,
  more?: Partial<QueuedRequest>,
): LaneJob {
  const afterCommitFailsUntil = script.keys[0] === UNFINISHED_KEY ? Number.MAX_SAFE_INTEGER : 0;
  const input = { ...script, afterCommitFailsUntil };
  const id = `00000000-0000-${derivedId(routeOf({ input }), '').slice(14, 24)}${String(number).padStart(12, '0')}`;
  return inLane(requestOf(id, type, input, more), laneOf(LANES, { input }));
}

/** Short, and the same on both sides, though the real id of a notice is random. */
export function nameOf({ id, notice }: Pick<QueuedRequest, 'id' | 'notice'>): string {
  return notice ? `notice of ${nameOf({ id: notice.jobId })}` : `j${Number(id.slice(-12))}`;
}
