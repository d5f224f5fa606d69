import type { ContenderName } from '../contenders/roster';
import type { Run } from '../report/results';
import type { Rig } from '../rig/rig';

export interface Terms {
  /** The length of one timed run. Warm-ups are in proportion. */
  seconds: number;
  /** Multiplies the counts of the backlog and stored-order workloads. */
  scale: number;
}

/** One row of a workload's table. */
export interface Cell {
  contender: ContenderName;
  /** Tells apart the rows of one contender: a number of clients, workers, orders or requests. */
  size?: number;
  run(rig: Rig, checkout?: string): Promise<Run>;
}

export interface Workload {
  title: string;
  /** What `size` counts. */
  sizeOf?: string;
  /** Too long to repeat. */
  once?: boolean;
  /** It reads this checkout's own tables, so no baseline can run it. */
  noBaseline?: boolean;
  cells(terms: Terms): Cell[];
}

export const AMPLE_UNITS = 1_000_000_000;
