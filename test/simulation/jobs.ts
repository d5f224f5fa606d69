import type { QueuedRequest } from '../../shared/engine/jobs/job';
import type { LaneMap, Route } from '../../shared/engine/routing/lanes';
import { defaultFamily, keyRoute, multiKeyRoute } from '../../shared/engine/routing/lanes';
import type { LaneJob } from '../../shared/engine/scheduling/ports';

/** The input of every simulated job. It tells the job's code what to do. */
export interface Script {
  /** The real keys, also of a job that names only an id. */
  keys: string[];
  takesMs?: number;
  /** Its code throws in this many runs, and then works. */
  failures?: number;
  /** A task whose callee is down until then. */
  failsUntil?: number;
  /** Its code ends the process. */
  kills?: boolean;
  /** A handler that takes no row lock, so that only Keylane keeps other jobs off its keys. */
  locksNothing?: boolean;
  lookUpThrows?: boolean;
  afterCommitFailsUntil?: number;
  /** A task whose first call returns `retryLater`. */
  defers?: { ms: number; all: boolean };
  ignoresSignal?: boolean;
  /** The job whose `onFailure` enqueued this one. */
  refunds?: string;
}

export function scriptOf({ input }: Pick<QueuedRequest, 'input'>): Script {
  return input as Script;
}

const routes = new Map<string, Route>();

/** Real ids carry their route. Simulated ids are short, so that a trace can be read. */
export function routeOf(job: Pick<QueuedRequest, 'input'>): Route {
  const { keys } = scriptOf(job);
  if (keys.length > 1) return multiKeyRoute(defaultFamily);
  const key = keys[0] as string;
  if (!routes.has(key)) routes.set(key, keyRoute(defaultFamily, key));
  return routes.get(key) as Route;
}

export function laneOf(lanes: LaneMap, job: Pick<QueuedRequest, 'input'>): string {
  return lanes.of(routeOf(job))?.name as string;
}

/** A copy, as a worker would parse it. */
export function inLane(job: QueuedRequest, lane: string): LaneJob {
  return { ...job, lane };
}

export function idsOf(jobs: { id: string }[]): string {
  return jobs.map(({ id }) => id).join(' ');
}
